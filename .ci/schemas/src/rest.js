import { Description, octokitFile } from "./openapi.js";

/** @typedef {import("./records.js").Exchange} Exchange */

/**
 * Redirects, refusals and missing resources can come from any endpoint. GitHub says so once, in
 * prose, and lists them under only some operations.
 */
const GENERAL_STATUSES = new Set([301, 307, 403, 404]);
const GENERAL_BODY = { allOf: [{ $ref: "basic-error" }, { required: ["message"] }] };

const document = JSON.parse(octokitFile("openapi/generated/api.github.com.json"));

// The description wants an installation's account to be a user and an enterprise at once. That
// of the webhooks has it right: it is either.
const { account } = document.components.schemas.installation.properties;
account.anyOf = account.allOf;
delete account.allOf;

// GitHub refuses these with 422 too, for an unknown commit or ref or an overlong text.
for (const route of ["statuses/{sha}", "check-runs", "actions/workflows/{workflow_id}/dispatches"]) {
  document.paths[`/repos/{owner}/{repo}/${route}`].post.responses[422] ??= {};
}

const api = new Description(document);

/** @param {string} parameter */
const segmentPattern = (parameter) => (/^\{(ref|branch)\}$/.test(parameter) ? "(.+)" : "([^/]+)");

/**
 * Those with the fewest parameters first, so that a literal segment wins. Then the longest, since
 * a ref or branch may hold slashes.
 */
const routes = Object.keys(document.paths)
  .map((template) => ({
    template,
    pattern: new RegExp(`^${template.replace(/\{[^}]+\}/g, segmentPattern)}$`),
    names: [...template.matchAll(/\{([^}]+)\}/g)].map((match) => match[1]),
  }))
  .sort((a, b) => a.names.length - b.names.length || b.template.length - a.template.length);

/**
 * @param {Exchange} record
 * @returns {string[]}
 */
export function checkRest(record) {
  // Redirects lead to this form of a repository's address, which is not described separately.
  const path = record.path.replace(/^\/repositories\/\d+/, "/repos/owner/repo");
  const method = record.method.toLowerCase();
  const route = routes.find((it) => it.pattern.test(path) && document.paths[it.template][method]);
  if (!route) return [`${record.method} ${record.path} is not a documented operation`];

  const operation = document.paths[route.template][method];
  const segments = route.pattern.exec(path)?.slice(1) ?? [];
  return [
    ...segments.flatMap((segment, index) =>
      checkParameter(operation, "path", route.names[index], decodeURIComponent(segment)),
    ),
    ...record.query.flatMap(([name, text]) => checkParameter(operation, "query", name, text)),
    ...checkRequestBody(operation, record.body),
    ...checkResponse(operation, record),
  ].map((problem) => `${record.method} ${route.template}: ${problem}`);
}

/**
 * @param {any} operation
 * @param {"path" | "query"} place
 * @param {string | undefined} name
 * @param {string} text
 * @returns {string[]}
 */
function checkParameter(operation, place, name, text) {
  /** @type {any[]} */
  const parameters = operation.parameters ?? [];
  const parameter = parameters
    .map((it) => api.resolve(it))
    .find((it) => it.in === place && it.name === name);
  if (!parameter) return [`${place} parameter ${name} is not documented`];
  const { type } = api.resolve(parameter.schema);
  const isTyped = type !== "string" && /^(0|[1-9]\d*|true|false)$/.test(text);
  return api.problems(parameter.schema, isTyped ? JSON.parse(text) : text, `parameter ${name}`);
}

/**
 * @param {any} operation
 * @param {any} body
 * @returns {string[]}
 */
function checkRequestBody(operation, body) {
  const described = api.resolve(operation.requestBody);
  if (body === null) return described?.required ? ["the request needs a body"] : [];
  const schema = described?.content["application/json"]?.schema ?? { type: "object" };
  // GitHub ignores a misspelt field, so the schema allows one. It is still a bug.
  const known = fieldNames(schema);
  const given = typeof body === "object" && !Array.isArray(body) ? Object.keys(body) : [];
  return [
    ...(described ? api.problems(schema, body, "request") : []),
    ...given.filter((name) => !known.includes(name)).map((name) => `request has no field ${name}`),
  ];
}

/**
 * @param {any} node
 * @returns {string[]}
 */
function fieldNames(node) {
  const { properties = {}, oneOf = [], anyOf = [], allOf = [] } = api.resolve(node);
  return [...Object.keys(properties), ...[...oneOf, ...anyOf, ...allOf].flatMap(fieldNames)];
}

/**
 * @param {any} operation
 * @param {Exchange} record
 * @returns {string[]}
 */
function checkResponse(operation, { status, response }) {
  const described = api.resolve(operation.responses[status]);
  const schema = described?.content?.["application/json"]?.schema;
  if (schema) return api.problems(schema, response, `response ${status}`);
  if (GENERAL_STATUSES.has(status) || (described && status >= 400)) {
    return api.problems(GENERAL_BODY, response, `response ${status}`);
  }
  if (!described) return [`status ${status} is not documented`];
  return response === null ? [] : [`response ${status} should have no body`];
}
