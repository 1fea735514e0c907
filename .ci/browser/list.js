// The list of pull requests. Each test keeps to pull requests that no other changes.
import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE, pathOf, signIn } from "./harness.js";
import { browser, comment, demo, inBrowser, titles } from "./suite.js";

/** @typedef {import("playwright-core").Page} Page */

/**
 * Waits until the address, the fields and the rows all stand for this query.
 * @param {Page} page
 * @param {string} query
 */
async function agree(page, query) {
  await page.waitForURL((url) => url.search === (query && `?${query}`));
  const { pulls } = await (await fetch(`${demo.url}/api/v1/pulls?${query}`)).json();
  const rows = pulls.map((/** @type {any} */ { repo, number }) => `${repo}#${number}`).join();
  await page.waitForFunction(
    (expected) => {
      const fields = [...new FormData(document.forms[0])];
      const filled = new URLSearchParams(fields.filter(([, value]) => value).map(([name, value]) => [name, `${value}`]));
      const keys = [...document.querySelectorAll("tbody tr")].map((row) => row.getAttribute("data-key"));
      return `${filled}` === expected.query && keys.join() === expected.rows;
    },
    { query, rows },
    { timeout: 5000 },
  );
}

inBrowser("fields, rows and address agree through typing, a link and Back", async (page) => {
  await page.goto("/");
  await page.getByRole("combobox", { name: "Label" }).fill("kind/feature");
  await page.getByRole("combobox", { name: "Author" }).fill("fay-flounder");
  const typed = "author=fay-flounder&label=kind%2Ffeature";
  await agree(page, typed);
  await page.getByRole("link", { name: "Merged" }).click();
  await agree(page, `${typed}&state=merged`);
  await page.goBack();
  await agree(page, typed);

  // Without the wait, and back from another page.
  await page.getByRole("combobox", { name: "Author" }).fill("ivo-isopod");
  await page.getByRole("link", { name: "Closed" }).first().click();
  await agree(page, "author=ivo-isopod&label=kind%2Ffeature&state=closed");
  await page.getByRole("link", { name: "Repositories" }).click();
  await page.goBack();
  await agree(page, "author=ivo-isopod&label=kind%2Ffeature&state=closed");
  await page.goBack();
  await agree(page, typed);
});

inBrowser("Back leads to the previous list, and a search is one step however it was typed", async (page) => {
  await page.goto("/?author=ivo-isopod");
  await page.getByRole("combobox", { name: "Repository" }).selectOption("demo-fleet/logbook");
  const chosen = "repo=demo-fleet%2Flogbook&author=ivo-isopod";
  await agree(page, chosen);
  for (const words of ["dead", "dead+end"]) {
    await page.getByRole("searchbox").fill(words.replace("+", " "));
    await agree(page, `q=${words}&${chosen}`);
  }
  await page.goBack();
  await agree(page, chosen);
  await page.goBack();
  await agree(page, "author=ivo-isopod");
  await page.goForward();
  await agree(page, chosen);
});

// The refusal is a failed request, which the console reports.
test("a row's label keeps the other filters, and so does a search that is too long", async () => {
  const page = await browser.newPage({ baseURL: demo.url });
  await page.goto("/?author=ivo-isopod&sort=oldest");
  await page.getByRole("link", { name: "area/tides" }).click();
  await agree(page, "author=ivo-isopod&label=area%2Ftides&sort=oldest");

  await page.getByRole("searchbox").fill("a b c d e f g h i j k l m");
  await page.getByRole("alert").getByText("at most 12 words").waitFor();
  await page.getByRole("combobox", { name: "Label" }).fill("");
  await page.getByText("1–2 of 2").waitFor();
  await page.reload();
  assert.match(await page.getByRole("alert").innerText(), /at most 12 words/);
  await page.getByRole("searchbox").fill("glossary");
  await agree(page, "q=glossary&author=ivo-isopod&sort=oldest");
  assert.equal(await page.getByRole("alert").count(), 0);
  await page.close();
});

inBrowser("whatever a row shows finds it, and so does its address", async (page) => {
  const path = await pathOf(demo.url, "southern hemisphere");
  const number = path.split("/").at(-1);
  await page.goto("/?q=southern");
  const [title] = await titles(page);
  const shown = await page.locator("tbody").locator(".meta > :not(span.label), .reason").allTextContents();
  const state = await page.locator("tbody .state").evaluate((each) => each.childNodes[1]?.textContent ?? "");
  const addresses = [`github.com/demo-fleet/compass/pull/${number}`, `${demo.url}${path}`];
  for (const words of [`compass ${number}`, ...addresses, ...shown, state]) {
    await page.goto(`/?q=${encodeURIComponent(words)}`);
    assert.ok((await titles(page)).includes(title ?? ""), words);
  }
});

inBrowser("a reviewer whom a row waits for has it on their page, and focus survives its leaving", async (pull) => {
  await pull.goto(await pathOf(demo.url, "usable by keyboard"));
  const own = await pull.context().newPage();
  const row = own.locator("#review tr").filter({ hasText: "usable by keyboard" });
  for (const words of ["/approve", "/lgtm\n/lgtm cancel\n/cc"]) {
    await comment(pull, "ada-albatross", words);
    await pull.locator("#timeline").getByText(words.split("\n").at(-1) ?? "", { exact: true }).waitFor();
    await own.goto("/user/ada-albatross");
    assert.match(await row.innerText(), /Waiting for ada-albatross/);
  }
  await row.locator(".title").focus();
  await comment(pull, "ada-albatross", "/lgtm\n/hold");
  await own.bringToFront();
  await row.waitFor({ state: "detached" });
  assert.equal(await own.locator("#review a.title:focus").count(), 1);
});

inBrowser(
  "on a phone the header stays put, and the chosen repository can be read",
  async (page) => {
    await page.goto("/?repo=demo-fleet/harbor-ui");
    await signIn(page, "ada-albatross");
    for (const width of [320, 340, 360, 375, 414]) {
      await page.setViewportSize({ width, height: 700 });
      const places = await page.evaluate(() =>
        ["", "Live", "Offline"].map((word) => {
          document.getElementById("link")?.replaceChildren(word);
          return JSON.stringify([...document.querySelectorAll(".top :is(a, button)")].map((each) => each.getBoundingClientRect()));
        }),
      );
      assert.equal(new Set(places).size, 1, `${width}`);
      const spare = await page.getByRole("combobox", { name: "Repository" }).evaluate((select) => {
        const own = select.getBoundingClientRect().width;
        Object.assign(select.style, { flex: "none", width: "auto" });
        const needed = select.getBoundingClientRect().width;
        Object.assign(select.style, { flex: "", width: "" });
        return own - needed;
      });
      assert.ok(spare >= 0, `${width}: ${spare}`);
    }
  },
  { viewport: PHONE },
);
