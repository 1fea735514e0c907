// Starts `bowsprit demo` and Chromium.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const DESKTOP = { width: 1360, height: 860 };
export const PHONE = { width: 375, height: 760 };

export async function startDemo() {
  const target = process.env.CARGO_TARGET_DIR ?? fileURLToPath(new URL("../../target", import.meta.url));
  const demo = spawn(join(target, "debug/bowsprit"), ["demo", "--listen", "127.0.0.1:0"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exit = once(demo, "exit");
  for await (const line of createInterface({ input: demo.stdout })) {
    const url = line.match(/http:\/\/[\d.:]+/)?.[0];
    const stop = async () => {
      demo.kill("SIGTERM");
      return (await exit)[0];
    };
    if (url) return { url, stop };
  }
  throw new Error(`the demo exited with ${(await exit)[0]} before it listened`);
}

export function startBrowser() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const executablePath = names.flatMap((name) => folders.map((dir) => join(dir, name))).find(existsSync);
  if (!executablePath) throw new Error("there is no chromium on the PATH");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * The path of the open pull request whose title has these words.
 * @param {string} url
 * @param {string} words
 */
export async function pathOf(url, words) {
  const { pulls } = await (await fetch(`${url}/api/v1/pulls?q=${encodeURIComponent(words)}`)).json();
  if (pulls.length !== 1) throw new Error(`${pulls.length} pull requests match "${words}"`);
  return `/pr/${pulls[0].repo}/${pulls[0].number}`;
}

/**
 * The name and path of every kind of page that the admin can open.
 * @param {string} url
 */
export async function everyPage(url) {
  return Object.entries({
    pulls: "/",
    "no-match": "/?q=kraken",
    pull: await pathOf(url, "around storms"),
    untrusted: await pathOf(url, "Ushant"),
    "many-owners": await pathOf(url, "Portuguese"),
    merged: "/pr/demo-fleet/compass/1",
    user: "/user/ada-albatross",
    repos: "/repos",
    repo: "/repo/demo-fleet/compass",
    "quiet-repo": "/repo/demo-fleet/logbook",
    help: "/command-help?repo=demo-fleet/compass",
    shadow: "/shadow",
    operations: "/operations",
    tokens: "/tokens",
  });
}

/**
 * @param {import("playwright-core").Page} page
 * @param {string} login
 */
export async function signIn(page, login) {
  await page.getByRole("banner").getByRole("link", { name: "Sign in" }).click();
  await page.getByRole("link", { name: login }).click();
  await page.getByRole("button", { name: "Sign out" }).waitFor();
}
