// One pull request's page. Each test keeps to pull requests that no other changes.
import assert from "node:assert/strict";
import { pathOf } from "./harness.js";
import { comment, demo, inBrowser, move } from "./suite.js";

/** @typedef {import("playwright-core").Page} Page */

/**
 * The newest entry of the timeline with these words, once it is there.
 * @param {Page} page
 * @param {string} words
 */
async function entry(page, words) {
  const found = page.locator("#timeline li").filter({ hasText: words }).first();
  return { text: await found.innerText(), hasTick: (await found.locator(".icon.good").count()) > 0 };
}

/** @param {Page} page */
const offered = (page) => page.locator("#verdict, #checks").locator(".command code").allTextContents();

inBrowser("an approval says what it granted, for some files and while closed", async (page) => {
  await page.goto(await pathOf(demo.url, "Rename knots"));
  await comment(page, "cleo-cuttlefish", "/approve files api/**");
  assert.match((await entry(page, "/approve files")).text, /1 of the 3 changed paths: api\/vessels\.rs/);

  await comment(page, "dov-dolphin", "/close");
  await page.getByRole("heading", { name: "Closed without merging" }).waitFor();
  await comment(page, "ben-barnacle", "/approve");
  assert.match((await entry(page, "ben-barnacle said /approve")).text, /should it be reopened/);
  await comment(page, "dov-dolphin", "/reopen");
  await page.locator("#paths").getByText("Approved by ben-barnacle").waitFor();
  assert.match((await entry(page, "ben-barnacle said /approve")).text, /Approval counts/);
});

inBrowser("an override names who gave it, and is no flake", async (page) => {
  const flaky = async () => (await (await fetch(`${demo.url}/api/v1/repos/demo-fleet/compass`)).json()).insights.flaky;
  const before = await flaky();
  await page.goto(await pathOf(demo.url, "routes in parallel"));
  await comment(page, "ada-albatross", "/override e2e");
  const check = page.locator("#checks [data-key=e2e]");
  await check.locator(".name").getByText("Overridden by ada-albatross").waitFor();
  await comment(page, "eli-eel", "/cc @fay-flounder");
  await check.locator(".commit").getByText("Overridden by ada-albatross").waitFor();
  assert.doesNotMatch(await check.innerText(), /Passed|flaky/);
  assert.deepEqual(await flaky(), before);
});

inBrowser("a running check offers no rerun, and one double click on Push supersedes it", async (page) => {
  await page.goto(await pathOf(demo.url, "Draw how tides"));
  await move(page, "Fail a check");
  await page.locator("#checks").getByRole("button", { name: "/test spelling" }).waitFor();
  await comment(page, "cleo-cuttlefish", "/test spelling");
  const check = page.locator("#checks [data-key=spelling]");
  await check.locator(".name").getByText("Running").waitFor();
  assert.deepEqual(await offered(page), ["/test links"]);

  /** @type {string[]} */
  const posts = [];
  page.on("request", (request) => request.method() === "POST" && posts.push(request.url()));
  await page.getByRole("button", { name: "Push a commit" }).dblclick({ delay: 60 });
  await check.locator(".commit").first().getByText("Superseded").waitFor();
  assert.match((await entry(page, "pushed")).text, /^cleo-cuttlefish pushed the commit/);
  assert.equal(posts.length, 1);
});

inBrowser("a tick is only for what had an effect, and objections show beside the blockers", async (page) => {
  await page.goto(await pathOf(demo.url, "nightly builds"));
  await comment(page, "hana-heron", "/approve");
  await comment(page, "eli-eel", "/unhold");
  await move(page, "Request changes");
  await comment(page, "ben-barnacle", "/hold until the runners are paid for");
  assert.ok((await entry(page, "ben-barnacle said /hold")).hasTick);
  for (const words of ["hana-heron said /approve", "eli-eel said /unhold", "eli-eel requested changes"]) {
    const { text, hasTick } = await entry(page, words);
    assert.ok(!hasTick && !text.includes("takes back"), text);
  }
  const verdict = await page.locator("#verdict").innerText();
  assert.match(verdict, /until the runners are paid for/);
  assert.match(verdict, /eli-eel requested changes/);
});

inBrowser("the commands on offer work, in the order in which they come", async (page) => {
  await page.goto(await pathOf(demo.url, "southern hemisphere"));
  const kinds = (await offered(page)).filter((command) => command.startsWith("/kind"));
  assert.deepEqual(kinds, ["/kind bug", "/kind cleanup", "/kind documentation", "/kind feature"]);
  await comment(page, "ivo-isopod", kinds[0] ?? "");
  assert.ok((await entry(page, "said /kind bug")).hasTick);

  await page.goto(await pathOf(demo.url, "dead links"));
  assert.deepEqual((await offered(page)).filter((command) => /^\/(re)?test/.test(command)), []);
  for (const [user, command] of /** @type {const} */ ([["gus-gull", "/ok-to-test"], ["ivo-isopod", "/retest"]])) {
    await page.locator("#verdict").getByRole("button", { name: command }).first().waitFor();
    await comment(page, user, command);
    assert.ok((await entry(page, `said ${command}`)).hasTick, command);
  }
});
