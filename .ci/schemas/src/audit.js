import { readFileSync } from "node:fs";

import { checkGraphQl, operationName, queryNames } from "./graphql.js";
import { distinctRecords, filesUnder } from "./records.js";
import { checkRest } from "./rest.js";
import { checkWebhook } from "./webhooks.js";

/**
 * @param {import("./records.js").TrafficRecord} record
 * @returns {string[]}
 */
export function check(record) {
  switch (record.kind) {
    case "graphql":
      return checkGraphQl(record);
    case "rest":
      return checkRest(record);
    case "webhook":
      return checkWebhook(record);
    default:
      return ["the record is of no known kind"];
  }
}

/**
 * Returns the distinct records per kind, and each problem with the place it first occurs.
 *
 * @param {string} traffic
 * @param {string} [queries]
 */
export async function audit(traffic, queries) {
  const counts = { graphql: 0, rest: 0, webhook: 0 };
  /** @type {Map<string, string>} */
  const problems = new Map();
  const sent = new Set();

  for await (const { record, place } of distinctRecords(traffic)) {
    counts[record.kind] += 1;
    if (record.kind === "graphql") sent.add(operationName(record));
    for (const problem of check(record)) {
      if (!problems.has(problem)) problems.set(problem, place);
    }
  }
  for (const [kind, count] of Object.entries(counts)) {
    if (count === 0) problems.set(`no ${kind} records`, traffic);
  }
  if (queries !== undefined) {
    const declared = filesUnder(queries, ".graphql").flatMap((file) =>
      queryNames(readFileSync(file, "utf8")).map((name) => ({ name, file })),
    );
    if (declared.length === 0) problems.set("no named queries", queries);
    for (const { name, file } of declared) {
      if (!sent.has(name)) problems.set(`query ${name} was never sent`, file);
    }
  }
  return { counts, problems };
}
