/**
 * The lines that `src/sim/traffic.rs` writes.
 *
 * @typedef {object} Exchange
 * @property {"rest" | "graphql"} kind
 * @property {string} method
 * @property {string} path
 * @property {[string, string][]} query
 * @property {any} body
 * @property {number} status
 * @property {any} response
 *
 * @typedef {object} Webhook
 * @property {"webhook"} kind
 * @property {string} event
 * @property {any} payload
 *
 * @typedef {Exchange | Webhook} TrafficRecord
 */
import { createHash } from "node:crypto";
import { createReadStream, readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

/**
 * @param {string} directory
 * @param {string} extension
 */
export function filesUnder(directory, extension) {
  return readdirSync(directory, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(extension))
    .sort()
    .map((name) => join(directory, name));
}

/**
 * Yields each distinct record once, with the place it was first seen.
 *
 * @param {string} directory
 * @returns {AsyncGenerator<{record: TrafficRecord, place: string}>}
 */
export async function* distinctRecords(directory) {
  const seen = new Set();
  for (const file of filesUnder(directory, ".jsonl")) {
    let number = 0;
    for await (const line of createInterface({ input: createReadStream(file) })) {
      number += 1;
      const digest = createHash("sha1").update(line).digest("base64");
      if (!seen.has(digest)) {
        seen.add(digest);
        yield { record: JSON.parse(line), place: `${file}:${number}` };
      }
    }
  }
}
