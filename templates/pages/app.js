// Keeps a page current, and adds shortcuts. Every page works without it.
"use strict";

const POLL_MS = 2000;
// Ages move on even when nothing else does.
const REFRESH_MS = 30000;
const TYPING_MS = 250;
// A connection that hangs, as after sleep, must not pass for a live one.
const TIMEOUT_MS = 15000;

const root = document.documentElement;
let refreshedAt = Date.now();
let latestRefresh = 0;
/**
 * The list that has been asked for and is not shown yet. `arrive` brings the address or the fields
 * in line with it, once its rows are there.
 * @type {undefined | {address: string, arrive: () => void}}
 */
let wanted;
/**
 * The field whose typing made the present entry of the history. More typing there makes no other.
 * @type {Element | undefined}
 */
let typedIn;
let toastTimer = 0;
let typingTimer = 0;

/**
 * Storage throws where the browser forbids it.
 * @param {string} [theme]
 */
function useTheme(theme) {
  if (theme) root.dataset.theme = theme;
  try {
    if (theme) localStorage.setItem("theme", theme);
    else root.dataset.theme = localStorage.getItem("theme") ?? "";
  } catch {
    // The choice then lasts for this page.
  }
}

/** @param {string} text */
function say(text) {
  const toast = document.getElementById("toast");
  if (!toast) return;
  toast.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => toast.replaceChildren(), 3000);
}

/** @param {boolean} isUp */
function showLink(isUp) {
  const link = document.getElementById("link");
  const text = isUp ? "Live" : "Offline";
  if (!link || link.textContent === text) return;
  link.textContent = text;
  link.classList.toggle("lost", !isUp);
}

/** @param {Node} node */
function identity(node) {
  return `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;
}

/**
 * Makes `old` like `fresh` in place, so that focus, typing and open folders survive.
 * @param {Node} old
 * @param {Node} fresh
 */
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  // Half of a name matches no row, and must not empty the names that are offered for it.
  if (document.activeElement instanceof HTMLInputElement && document.activeElement.list === old) return;
  const hasMoved = old.getAttribute("data-state") !== fresh.getAttribute("data-state");
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (hasMoved) old.classList.add("changed");
  morphChildren(old, fresh);
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function morphChildren(old, fresh) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const child of old.childNodes) {
    spare.set(identity(child), [...(spare.get(identity(child)) ?? []), child]);
  }
  const wanted = [...fresh.childNodes].map((child) => {
    const kept = spare.get(identity(child))?.shift();
    if (kept) morph(kept, child);
    return kept ?? child;
  });
  for (const child of [...spare.values()].flat()) child.remove();
  // Moving a node drops its focus, so the others move around the one that has it.
  let next = old.firstChild;
  for (const child of wanted) {
    if (child === next || (child.parentNode === old && child.contains(document.activeElement))) {
      next = child.nextSibling;
    } else {
      old.insertBefore(child, next);
    }
  }
}

/**
 * If `change` takes away what has the focus, the nearest row that is left gets it.
 * @param {HTMLElement} main
 * @param {() => void} change
 */
function keepingFocus(main, change) {
  const focused = document.activeElement;
  const row = focused?.closest("tr, li");
  const rows = [...(row?.parentElement?.children ?? [])];
  const at = row ? rows.indexOf(row) : 0;
  const wasInMain = main.contains(focused);
  change();
  if (!wasInMain || focused?.isConnected) return;
  const nearest = [...rows.slice(at), ...rows.slice(0, at).reverse()].filter((each) => each.isConnected);
  const heirs = nearest.map((each) => each.querySelector("a, button"));
  (heirs.find((each) => each instanceof HTMLElement) ?? main).focus({ preventScroll: true });
}

/** @param {string} address */
function get(address) {
  return fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MS) });
}

async function refresh() {
  const turn = ++latestRefresh;
  const response = await get(wanted?.address ?? location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const [main, fresh] = [document.querySelector("main"), page.querySelector("main[data-assets]")];
  if (turn !== latestRefresh || !main) return;
  // A proxy's own page is no answer either.
  if (response.status >= 500 || !(fresh instanceof HTMLElement)) throw new Error(`no page: ${response.status}`);
  refreshedAt = Date.now();
  // Lost access, an ended session and a new release each change more than the content.
  const isAlike = ["viewer", "assets"].every((name) => fresh.dataset[name] === main.dataset[name]);
  if (!fresh.dataset.live || !isAlike) return wanted ? location.assign(wanted.address) : location.reload();
  keepingFocus(main, () => morph(main, fresh));
  wanted?.arrive();
  wanted = undefined;
  document.title = page.title;
  // It leads back to the address.
  const [signIn, freshSignIn] = [document, page].map((each) => each.getElementById("sign-in"));
  if (signIn && freshSignIn) morph(signIn, freshSignIn);
}

async function poll() {
  const { live, version } = document.querySelector("main")?.dataset ?? {};
  if (!live) return;
  try {
    // A tab in the background keeps up only slowly, for the count in its title.
    const isOld = Date.now() - refreshedAt > REFRESH_MS * (document.hidden ? 10 : 1);
    // The demo's comments are on its GitHub, so the version does not tell of them.
    if (wanted || isOld || (!document.hidden && document.querySelector("[data-demo]"))) {
      await refresh();
    } else if (!document.hidden) {
      const response = await get(live);
      if (!response.ok) throw new Error(`the poll answered ${response.status}`);
      if ((await response.json()).version !== version) await refresh();
    }
    showLink(true);
  } catch {
    showLink(false);
  }
  setTimeout(poll, POLL_MS);
}

/** @param {FormData} fields */
function encoded(fields) {
  const pairs = [...fields].map(([name, value]) => [name, String(value)]);
  return new URLSearchParams(pairs.filter(([, value]) => value));
}

function filterForm() {
  const form = document.querySelector("[data-filters]");
  return form instanceof HTMLFormElement ? form : undefined;
}

/**
 * @param {string} address
 * @param {() => void} arrive
 */
function showList(address, arrive) {
  clearTimeout(typingTimer);
  wanted = { address, arrive };
  refresh().catch(() => showLink(false));
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLInputElement} [field] The one that is being typed in
 */
function applyFilters(form, field) {
  const address = new URL(form.action);
  address.search = encoded(new FormData(form)).toString();
  showList(address.href, () => {
    if (address.href === location.href) return;
    if (field && field === typedIn) history.replaceState(null, "", address);
    else history.pushState(null, "", address);
    typedIn = field;
  });
}

/** After Back or Forward, the address has the last word. */
function followAddress() {
  typedIn = undefined;
  if (filterForm()) showList(location.href, () => filterForm()?.reset());
}

/**
 * Such a link was made before whatever is being typed, so it only sets its own field.
 * @param {MouseEvent} event
 */
function onFilterLink(event) {
  const link = event.target instanceof Element ? event.target.closest("a[data-sets]") : null;
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (!(link instanceof HTMLAnchorElement) || !isPlain) return;
  const field = filterForm()?.elements.namedItem(link.dataset.sets ?? "");
  if (!(field instanceof HTMLInputElement) || !field.form) return;
  event.preventDefault();
  field.value = new URL(link.href).searchParams.get(field.name) ?? "";
  applyFilters(field.form);
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function playInDemo(form, button) {
  const fields = new FormData(form, button);
  const response = await fetch(form.action, { method: "POST", body: encoded(fields) });
  if (!response.ok) {
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return say(page.querySelector("main p")?.textContent ?? "That did not work.");
  }
  const box = form.querySelector("textarea");
  const takesText = ["comment", "approve", "request-changes"].includes(String(fields.get("do")));
  if (box && takesText && box.value === fields.get("body")) box.value = "";
  say("Sent to the simulated GitHub");
  setTimeout(() => refresh().catch(() => showLink(false)), 500);
}

/** @param {HTMLElement} button */
async function copy(button) {
  try {
    await navigator.clipboard.writeText(button.dataset.copy ?? "");
    say(`Copied ${button.dataset.copy}`);
  } catch {
    // There is no clipboard over plain HTTP.
    getSelection()?.selectAllChildren(button.querySelector("code") ?? button);
    say("Selected: copy it with the keyboard");
  }
}

/** @param {number} step */
function moveBetweenRows(step) {
  /** @type {HTMLElement[]} */
  const titles = Array.from(document.querySelectorAll("main a.title"));
  const at = titles.findIndex((title) => title.closest("tr, li")?.contains(document.activeElement));
  titles[Math.max(at + step, 0)]?.focus();
}

document.addEventListener("click", onFilterLink);

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  if (!button) return;
  const box = button.form?.querySelector("textarea");
  if (button.form && event.detail > 1) {
    // A double click sends a form once.
    event.preventDefault();
  } else if (button.dataset.copy) {
    copy(button);
  } else if (button.dataset.insert && box) {
    box.value = `${box.value.trim()}\n${button.dataset.insert}`.trim();
    box.focus();
  } else if ("themeSwitch" in button.dataset) {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    useTheme((root.dataset.theme || system) === "dark" ? "light" : "dark");
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;
  if ("filters" in form.dataset) applyFilters(form);
  else if ("demo" in form.dataset) playInDemo(form, event.submitter).catch(() => showLink(false));
  else return;
  event.preventDefault();
});

document.addEventListener("input", ({ target }) => {
  const form = filterForm();
  if (!(target instanceof Node) || !form?.contains(target)) return;
  if (!(target instanceof HTMLInputElement)) return applyFilters(form);
  clearTimeout(typingTimer);
  typingTimer = window.setTimeout(() => applyFilters(form, target), TYPING_MS);
});

window.addEventListener("popstate", followAddress);
window.addEventListener("pageshow", ({ persisted }) => persisted && followAddress());

document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.closest("input, select, textarea");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const search = document.querySelector("[data-search]");
  if (event.key === "/" && search instanceof HTMLElement) search.focus();
  else if (event.key === "j") moveBetweenRows(1);
  else if (event.key === "k") moveBetweenRows(-1);
  else return;
  event.preventDefault();
});

root.classList.add("script");
useTheme();
document.addEventListener("DOMContentLoaded", poll);
