/** Each case spoils a valid record in one way, to prove that the check can fail. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { audit, check } from "../src/audit.js";
import { octokitFile } from "../src/openapi.js";

/** @type {{name: string, examples: any[]}[]} */
const examples = JSON.parse(octokitFile("webhooks-examples/api.github.com/index.json"));
const push = examples.find(({ name }) => name === "push")?.examples[0];

/** @type {Record<string, any>} */
const VALID = {
  graphql: {
    kind: "graphql",
    status: 200,
    body: {
      query: "query Pull($id: ID!) { node(id: $id) { ... on PullRequest { number state } } }",
      variables: { id: "PR_1" },
    },
    response: { data: { node: { number: 1, state: "OPEN" } } },
  },
  rest: {
    kind: "rest",
    method: "POST",
    path: "/repos/acme/widgets/issues/1/labels",
    query: [],
    body: { labels: ["lgtm"] },
    status: 200,
    response: [],
  },
  webhook: {
    kind: "webhook",
    event: "push",
    // The example is older than these three fields.
    payload: {
      ...push,
      repository: { ...push.repository, has_discussions: false, topics: [], visibility: "public" },
    },
  },
};

/** @type {[string, string, (record: any) => unknown, RegExp][]} */
const SPOILT = [
  ["graphql", "an unknown field", (it) => (it.body.query = "{ nonesuch }"), /Cannot query/],
  ["graphql", "a missing variable", (it) => (it.body.variables = {}), /\$id/],
  ["graphql", "a 33-bit Int", (it) => (it.response.data.node.number = 2 ** 32), /node/],
  ["graphql", "an unknown enum value", (it) => (it.response.data.node.state = "open"), /node/],
  ["graphql", "a forbidden null", (it) => (it.response.data.node.state = null), /node/],
  ["graphql", "a missing field", (it) => delete it.response.data.node.state, /node/],
  ["graphql", "an extra field", (it) => (it.response.data.viewer = {}), /not asked for/],
  ["graphql", "a refusal", (it) => (it.response = { errors: [] }), /refused/],
  ["rest", "an unknown path", (it) => (it.path += "/a/b"), /not a documented operation/],
  ["rest", "a word for a number", (it) => (it.path = it.path.replace("1", "x")), /integer/],
  ["rest", "an unknown parameter", (it) => (it.query = [["size", "1"]]), /size/],
  ["rest", "a bad body", (it) => (it.body.labels = []), /fewer than 1/],
  ["rest", "a misspelt field", (it) => (it.body = { lables: ["a"] }), /lables/],
  ["rest", "an undocumented status", (it) => (it.status = 201), /201 is not documented/],
  ["rest", "a thin response", (it) => (it.response = [{ name: "a" }]), /node_id/],
  ["webhook", "an unknown action", (it) => (it.payload.action = "x"), /not a documented/],
  ["webhook", "a missing field", (it) => delete it.payload.repository.id, /'id'/],
];

for (const [kind, record] of Object.entries(VALID)) {
  test(`a valid ${kind} record passes`, () => assert.deepEqual(check(record), []));
}

for (const [kind, flaw, spoil, complaint] of SPOILT) {
  test(`a ${kind} record with ${flaw} fails`, () => {
    const record = structuredClone(VALID[kind]);
    spoil(record);
    assert.match(check(record).join("\n"), complaint);
  });
}

/**
 * @param {import("node:test").TestContext} context
 * @param {unknown[]} records
 */
function trafficOf(context, records) {
  const directory = mkdtempSync(join(tmpdir(), "traffic-"));
  context.after(() => rmSync(directory, { recursive: true }));
  const lines = records.map((record) => `${JSON.stringify(record)}\n`);
  writeFileSync(join(directory, "sim.jsonl"), lines.join(""));
  return directory;
}

test("repeats count once, and a query that was never sent is reported", async (context) => {
  const directory = trafficOf(context, [...Object.values(VALID), VALID.rest]);
  writeFileSync(join(directory, "all.graphql"), "query Pull() {}\nmutation Unused { a }");
  const { counts, problems } = await audit(directory, directory);
  assert.deepEqual(counts, { graphql: 1, rest: 1, webhook: 1 });
  assert.deepEqual([...problems.keys()], ["query Unused was never sent"]);
});

test("the command fails when a kind has no records", (context) => {
  const cli = fileURLToPath(new URL("../src/cli.js", import.meta.url));
  const directory = trafficOf(context, [VALID.rest, VALID.graphql]);
  const { status, stderr } = spawnSync(process.execPath, [cli, directory], { encoding: "utf8" });
  assert.equal(status, 1);
  assert.match(stderr, /no webhook records/);
});
