import { parseArgs } from "node:util";

import { audit } from "./audit.js";

const { values, positionals } = parseArgs({
  options: { queries: { type: "string" } },
  allowPositionals: true,
});
const [traffic, ...extra] = positionals;
if (traffic === undefined || extra.length > 0) {
  console.error("usage: npm run validate -- TRAFFIC_DIR [--queries DIR]");
  process.exit(2);
}

const { counts, problems } = await audit(traffic, values.queries);
for (const [problem, place] of problems) console.error(`${problem}\n    at ${place}`);
for (const [kind, count] of Object.entries(counts)) console.log(`${kind}: ${count} distinct`);
console.log(`problems: ${problems.size}`);
process.exitCode = problems.size === 0 ? 0 : 1;
