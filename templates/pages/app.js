// Keeps a page current, and adds shortcuts. Every page works without it.
"use strict";

const POLL_MS = 2000;
// Ages move on even when nothing else does.
const REFRESH_MS = 30000;
const TYPING_MS = 200;
// A connection that hangs, as after sleep, must not pass for a live one.
const TIMEOUT_MS = 15000;

const root = document.documentElement;
let refreshedAt = Date.now();
let latestRefresh = 0;
// Filters that have been chosen, and become the address once the server has accepted them.
let chosen = "";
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

/** @param {string} address */
function get(address) {
  return fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MS) });
}

async function refresh() {
  const turn = ++latestRefresh;
  const filtered = chosen;
  const response = await get(filtered || location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const [main, fresh] = [document.querySelector("main"), page.querySelector("main[data-assets]")];
  if (turn !== latestRefresh || !main) return;
  // A proxy's own page is no answer either.
  if (response.status >= 500 || !(fresh instanceof HTMLElement)) throw new Error(`no page: ${response.status}`);
  refreshedAt = Date.now();
  chosen = "";
  if (filtered && !response.ok) return say(fresh.querySelector("p")?.textContent ?? "");
  if (filtered) history.replaceState(null, "", filtered);
  // Lost access, an ended session and a new release each change more than the content.
  const isAlike = ["viewer", "assets"].every((name) => fresh.dataset[name] === main.dataset[name]);
  if (!response.ok || !isAlike) return location.reload();
  document.title = page.title;
  morph(main, fresh);
  // It leads back to the address.
  const [signIn, freshSignIn] = [document, page].map((each) => each.getElementById("sign-in"));
  if (signIn && freshSignIn) morph(signIn, freshSignIn);
}

async function poll() {
  const { live, version } = document.querySelector("main")?.dataset ?? {};
  if (!live) return;
  try {
    // A tab in the background keeps up only slowly, for the count in its title.
    if (chosen || Date.now() - refreshedAt > REFRESH_MS * (document.hidden ? 10 : 1)) {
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

/** @param {HTMLFormElement} form */
function applyFilters(form) {
  clearTimeout(typingTimer);
  const address = new URL(form.action);
  address.search = encoded(new FormData(form)).toString();
  chosen = address.href;
  refresh().catch(() => showLink(false));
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
  if (box && fields.get("do") === "comment") box.value = "";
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

document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  if (!button) return;
  const box = button.form?.querySelector("textarea");
  if (button.dataset.copy) {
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

/** @param {Event} event */
function onFilterInput({ target, type }) {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement)) return;
  const form = target.form;
  if (!form || !("filters" in form.dataset)) return;
  // Half of a login or a label matches nothing, so those wait until they are known, or left.
  const known = target instanceof HTMLInputElement ? target.list?.options : undefined;
  const isPartial = known && target.value && ![...known].some(({ value }) => value === target.value);
  if (type !== (isPartial ? "change" : "input")) return;
  clearTimeout(typingTimer);
  typingTimer = window.setTimeout(() => applyFilters(form), TYPING_MS);
}

document.addEventListener("input", onFilterInput);
document.addEventListener("change", onFilterInput);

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
