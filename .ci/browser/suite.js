// One demo and one browser for all tests, since the demo takes long to start.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { DESKTOP, startBrowser, startDemo } from "./harness.js";

/** @typedef {import("playwright-core").Page} Page */

/** @type {Awaited<ReturnType<typeof startDemo>>} */
export let demo;
/** @type {import("playwright-core").Browser} */
export let browser;

before(async () => {
  demo = await startDemo();
  browser = await startBrowser();
});

after(async () => {
  await browser?.close();
  assert.equal(await demo?.stop(), 0, "the demo stops cleanly");
});

/**
 * A test in a browser of its own. A console error, or a request to another site, fails it.
 * @param {string} name
 * @param {(page: Page) => Promise<void>} body
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export function inBrowser(name, body, options) {
  test(name, async () => {
    const context = await browser.newContext({ baseURL: demo.url, viewport: DESKTOP, ...options });
    /** @type {string[]} */
    const problems = [];
    context.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    context.on("weberror", (error) => problems.push(String(error.error())));
    context.on("request", (request) => request.url().startsWith(demo.url) || problems.push(request.url()));
    try {
      await body(await context.newPage());
      assert.deepEqual(problems, []);
    } finally {
      await context.close();
    }
  });
}

/** @param {Page} page */
export const titles = (page) => page.locator("tbody .title").allTextContents();

/**
 * @param {Page} page
 * @param {string} user
 * @param {string} text
 */
export async function comment(page, user, text) {
  await page.getByRole("combobox", { name: "Comment as" }).selectOption(user);
  await page.getByRole("textbox", { name: "Comment" }).fill(text);
  await move(page, "Comment");
}

/**
 * Presses a button of the demo's box, and waits until the simulated GitHub has taken the move.
 * @param {Page} page
 * @param {string} name
 */
export async function move(page, name) {
  const taken = page.waitForResponse((response) => response.request().redirectedFrom()?.method() === "POST");
  await page.locator("#demo").getByRole("button", { name, exact: true }).click();
  await taken;
}
