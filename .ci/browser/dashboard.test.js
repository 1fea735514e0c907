import assert from "node:assert/strict";
import { test } from "node:test";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import axe from "axe-core";
import { DESKTOP, PHONE, everyPage, pathOf, signIn } from "./harness.js";
import { browser, comment, demo, inBrowser, titles } from "./suite.js";
import "./list.js";
import "./pull.js";

inBrowser("filters narrow the list and live in the address", async (page) => {
  await page.goto("/");
  await page.getByRole("combobox", { name: "Repository" }).selectOption("demo-fleet/harbor-ui");
  // They fit on one page. How many there are changes as the demo's batch lands.
  await page.getByText(/1–(\d+) of \1\b/).waitFor();
  await page.getByRole("heading", { name: "Pull requests" }).click();
  await page.keyboard.press("/");
  await page.keyboard.type("MAP");
  await page.getByText("1–2 of 2").waitFor();
  assert.equal(await page.locator(":focus").getAttribute("name"), "q", "typing goes on");

  await page.getByRole("link", { name: "Needs author" }).click();
  await page.waitForURL("/?q=MAP&repo=demo-fleet%2Fharbor-ui&state=author");
  await page.reload();
  assert.deepEqual(await titles(page), ["Upgrade the map library"]);
  assert.equal(await page.getByRole("searchbox").inputValue(), "MAP");
});

inBrowser("a filter survives signing in", async (page) => {
  await page.goto("/?state=merged");
  await page.getByRole("combobox", { name: "Author" }).fill("nobody");
  await page.getByText("No pull request matches").waitFor();
  await signIn(page, "ben-barnacle");
  assert.equal(new URL(page.url()).search, "?author=nobody&state=merged");
});

// This one provokes failed requests, which the console reports.
test("a proxy's page counts as offline, and a filter chosen meanwhile is applied afterwards", async () => {
  const page = await browser.newPage({ baseURL: demo.url });
  await page.goto("/?per_page=5");
  await page.route("**", (route) => route.fulfill({ contentType: "text/html", body: "<main>Log in</main>" }));
  await page.getByRole("searchbox").fill("storms");
  await page.getByText("Offline").waitFor();
  assert.equal((await titles(page)).length, 5);
  await page.unrouteAll();
  await page.getByText("1–1 of 1").waitFor({ timeout: 15_000 });
  await page.getByText("Live", { exact: true }).waitFor();
  await page.close();
});

inBrowser("blockers with one remedy give it once, and every approver is within the keyboard's reach", async (page) => {
  await page.goto(await pathOf(demo.url, "Ushant"));
  assert.equal(await page.locator("#verdict").getByText("waits for permission").count(), 4);
  assert.equal(await page.locator("#verdict").getByRole("button", { name: "/ok-to-test" }).count(), 1);

  await page.goto(await pathOf(demo.url, "Portuguese"));
  assert.doesNotMatch(await page.locator("#paths").innerText(), /dov-dolphin/);
  await page.getByText("and 1 more").press("Enter");
  assert.match(await page.locator("#paths").innerText(), /dov-dolphin/);
});

inBrowser(
  "filtering and paging work without scripts",
  async (page) => {
    await page.goto("/?per_page=5");
    await page.getByRole("link", { name: "Next" }).click();
    await page.getByText(/^6–10 of \d+$/).waitFor();
    await page.getByRole("combobox", { name: "Author" }).fill("ivo-isopod");
    await page.getByRole("combobox", { name: "Order" }).selectOption("oldest");
    await page.getByRole("button", { name: "Apply" }).click();
    await page.getByText("1–2 of 2").waitFor();
    assert.match((await titles(page))[0] ?? "", /southern hemisphere/);
  },
  { javaScriptEnabled: false },
);

inBrowser("an approval in the demo box changes the row in another tab, without a reload", async (list) => {
  await list.goto("/?repo=demo-fleet/logbook");
  const row = list.getByRole("row").filter({ hasText: "anchoring overnight" });
  assert.equal(await row.getAttribute("data-state"), "approval");
  await row.locator(".title").focus();
  let loads = 0;
  list.on("load", () => loads++);

  const pull = await list.context().newPage();
  await pull.goto(await pathOf(demo.url, "anchoring overnight"));
  await pull.locator("#verdict").getByRole("button", { name: "/approve" }).waitFor();
  await comment(pull, "fay-flounder", "/approve");
  await pull.getByRole("heading", { name: "Ready to merge" }).waitFor();
  assert.match(await pull.locator("#paths").innerText(), /Approved by fay-flounder/);

  await list.bringToFront();
  // Sooner than the refresh that happens in any case.
  await row.getByText("Ready", { exact: true }).waitFor({ timeout: 15_000 });
  assert.equal(await row.getByText("Approved", { exact: true }).count(), 1);
  assert.match(await list.locator(":focus").innerText(), /anchoring overnight/);
  assert.equal(loads, 0);
});

inBrowser("the last approval merges a pull request", async (page) => {
  await page.goto("/?q=mooring");
  await signIn(page, "ada-albatross");
  await page.getByRole("link", { name: "Round mooring fees to the cent" }).click();
  await comment(page, "ada-albatross", "/approve");
  await page.getByRole("heading", { name: /^Merged/ }).waitFor({ timeout: 60_000 });
});

inBrowser("a refusal is explained, and a draft comment survives the update", async (page) => {
  await page.goto(await pathOf(demo.url, "magnetic model"));
  await comment(page, "cleo-cuttlefish", "/lgtm");
  await page.getByText("Sent to the simulated GitHub").waitFor();
  await page.getByRole("textbox", { name: "Comment" }).fill("half a thought");
  await page.locator("#timeline .refused").waitFor();
  await page.locator(".comment").getByText("@cleo-cuttlefish").waitFor();
  assert.match(await page.locator(".comment").first().innerText(), /APPROVALNOTIFIER/);
  assert.equal(await page.getByRole("textbox", { name: "Comment" }).inputValue(), "half a thought");
});

inBrowser("markup in a title stays text through a live update", async (page) => {
  const title = `<img src=x onerror="console.error(1)"><b id=made>bold</b>`;
  await page.goto(await pathOf(demo.url, "become a reviewer"));
  await comment(page, "ada-albatross", `/retitle ${title}`);
  await page.getByRole("heading", { name: title }).waitFor();
  assert.equal(await page.locator("#made, main img").count(), 0);
  await page.goto("/?q=onerror");
  assert.deepEqual(await titles(page), [title]);
});

inBrowser("signing in shows the private repository, and signing out hides it", async (page) => {
  await page.goto("/?q=currency");
  await page.getByText("No pull request matches").waitFor();
  await signIn(page, "ben-barnacle");
  assert.deepEqual(await titles(page), ["Invoice in more than one currency"]);
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.waitForURL("/");
  await signIn(page, "hana-heron");
  assert.doesNotMatch(await page.content(), /treasury|Invoice/);
});

inBrowser("two tabs sign in at once, and a token that is made there works until it is revoked", async (page) => {
  const other = await page.context().newPage();
  await page.goto("/auth/sign-in?next=/tokens");
  await other.goto("/auth/sign-in?next=/repos");
  for (const tab of [other, page]) {
    await tab.getByRole("link", { name: "gus-gull" }).click();
    await tab.getByRole("button", { name: "Sign out" }).waitFor();
  }
  await page.getByRole("textbox", { name: "Name" }).fill("report");
  await page.getByRole("button", { name: "Make the token" }).click();
  const headers = { authorization: `Bearer ${await page.locator("#made .command code").innerText()}` };
  const status = async () => (await fetch(`${demo.url}/api/v1/repos/demo-fleet/treasury`, { headers })).status;
  assert.equal(await status(), 200);
  await page.getByRole("button", { name: "Revoke report" }).click();
  await page.getByText("You have none.").waitFor();
  assert.equal(await status(), 401);
});

inBrowser(
  "rows, commands and the theme answer to the keyboard",
  async (page) => {
    await page.goto("/?q=storms");
    await page.keyboard.press("j");
    await page.keyboard.press("Enter");
    await page.locator("#verdict").getByRole("button", { name: "/lgtm" }).press("Enter");
    await page.getByText("Copied /lgtm").waitFor();
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "/lgtm");
    await page.getByRole("button", { name: "Switch between light and dark" }).press("Enter");
    await page.reload();
    assert.equal(await page.evaluate(() => getComputedStyle(document.body).colorScheme), "dark");
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);

inBrowser("every page passes axe in both themes, and fits a phone", async (page) => {
  await page.goto("/");
  await signIn(page, "ada-albatross");
  for (const [name, path] of await everyPage(demo.url)) {
    assert.equal((await page.goto(path))?.status(), 200, name);
    await page.evaluate(axe.source);
    for (const [colorScheme, viewport] of /** @type {const} */ ([["light", DESKTOP], ["dark", PHONE]])) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize(viewport);
      /** @type {import("axe-core").AxeResults} */
      const { violations } = await page.evaluate(`axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21aa"], preload: false })`);
      const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html} ${nodes[0]?.failureSummary}`);
      assert.deepEqual(found, [], `${name}, ${colorScheme}`);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width, name);
    }
  }
});

/** Runs in the page: makes the names of people, repositories, checks and labels as long as a login can be. */
function lengthenNames() {
  const names = /ada-albatross|cleo-cuttlefish|gus-gull|demo-fleet\/compass|e2e|area\/routing|needs-kind/g;
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    texts.currentNode.nodeValue = texts.currentNode.nodeValue?.replace(names, "m".repeat(39)) ?? "";
  }
}

/** Runs in the page: what reaches past its cell, its card or the window. */
function overflowing() {
  const shown = [...document.querySelectorAll("main *, .tools *")].filter((each) => !each.closest("svg, select, .reason"));
  const isOver = (/** @type {Element} */ each) => {
    const frame = each.parentElement?.closest("td, .card") ?? document.documentElement;
    return each.getBoundingClientRect().right > frame.getBoundingClientRect().right + 1;
  };
  return shown.filter(isOver).map((each) => each.outerHTML.slice(0, 80));
}

inBrowser("long names overflow nothing, at any width", async (page) => {
  await page.goto("/");
  await signIn(page, "ada-albatross");
  for (const [name, path] of await everyPage(demo.url)) {
    await page.goto(path);
    await page.evaluate(lengthenNames);
    for (const width of [320, 700, 1000, 1260]) {
      await page.setViewportSize({ width, height: 800 });
      assert.deepEqual(await page.evaluate(overflowing), [], `${name}, ${width}`);
    }
  }
});

/**
 * Makes a schema allow no property that it does not list.
 * @param {string} _key
 * @param {any} schema
 */
function exactly(_key, schema) {
  return schema?.properties ? { ...schema, additionalProperties: false } : schema;
}

inBrowser("the API answers as its description says", async (page) => {
  await page.goto("/");
  await signIn(page, "ada-albatross");
  const api = JSON.parse(await (await page.request.get("/api/v1/openapi.json")).text(), exactly);
  const ajv = new Ajv2020({ strict: false }).addSchema({ components: api.components }, "api");
  formats.default(ajv);
  const { pulls } = await (await page.request.get("/api/v1/pulls?per_page=100")).json();
  /** @type {Record<string, string[]>} */
  const examples = {
    "/pulls": ["/pulls", "/pulls?state=merged&page=2&per_page=5", "/pulls?sort=sideways"],
    "/pulls/{org}/{repo}/{number}": [...pulls, { repo: "demo-fleet/compass", number: 1 }, { repo: "no/such", number: 1 }].map(
      ({ repo, number }) => `/pulls/${repo}/${number}`,
    ),
    "/users/{login}": ["/users/ada-albatross"],
    "/repos/{org}/{repo}": ["/repos/demo-fleet/compass", "/repos/demo-fleet/harbor-ui", "/repos/demo-fleet/logbook"],
  };
  for (const [template, { get }] of Object.entries(api.paths)) {
    for (const path of examples[template] ?? [template]) {
      const response = await page.request.get(`/api/v1${path}`);
      assert.equal(response.ok(), !/sideways|no\/such/.test(path), path);
      const { content } = get.responses[response.status()] ?? get.responses.default;
      const isValid = ajv.validate(`api${content["application/json"].schema.$ref}`, await response.json());
      assert.ok(isValid, `${path}: ${ajv.errorsText()}`);
    }
  }
});
