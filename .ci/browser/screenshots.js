// Saves every page of the demo, at two widths and in both themes, and the README's picture:
// node screenshots.js DIR [URL]
import { join } from "node:path";
import { DESKTOP, PHONE, everyPage, signIn, startBrowser, startDemo } from "./harness.js";

const [folder, given] = process.argv.slice(2);
if (!folder) throw new Error("usage: node screenshots.js DIR [URL of a running demo]");
const demo = given ? { url: given, stop: async () => {} } : await startDemo();
const browser = await startBrowser();
const page = await browser.newPage({ baseURL: demo.url });

/** @param {[string, string][]} pages */
async function save(pages) {
  for (const [name, path] of pages) {
    await page.goto(path);
    for (const [width, viewport] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
      await page.setViewportSize(viewport);
      for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: join(folder ?? "", `${name}-${width}-${colorScheme}.png`), fullPage: true });
      }
    }
  }
}

try {
  const readme = await browser.newPage({ viewport: { width: 1280, height: 800 }, deviceScaleFactor: 1.5 });
  await readme.goto(demo.url);
  await readme.getByText("Live", { exact: true }).waitFor();
  await readme.screenshot({ path: join(folder, "screenshot.png") });
  await readme.close();
  await save([["who", "/user"], ["sign-in", "/auth/sign-in"], ["missing", "/repo/demo-fleet/treasury"]]);
  await signIn(page, "ada-albatross");
  await save(await everyPage(demo.url));
} finally {
  await browser.close();
  await demo.stop();
}
