import { buildSchema, getOperationAST, getVariableValues, parse, validate } from "graphql";

import { answerProblems } from "./graphql-answer.js";
import { octokitFile } from "./openapi.js";

const schema = buildSchema(octokitFile("graphql-schema/schema.graphql"), { assumeValid: true });

/** @typedef {{document?: import("graphql").DocumentNode, problems: string[]}} Query */

/** @type {Map<string, Query>} */
const queries = new Map();

/**
 * @param {string} text
 * @returns {Query}
 */
function analyse(text) {
  try {
    const document = parse(text);
    return { document, problems: validate(schema, document).map((error) => error.message) };
  } catch (error) {
    return { problems: [String(error)] };
  }
}

/** @param {import("./records.js").Exchange} record */
function operationOf({ body }) {
  const query = queries.get(body?.query) ?? analyse(body?.query);
  queries.set(body?.query, query);
  const operation = query.document && getOperationAST(query.document, body.operationName);
  return { ...query, operation };
}

/** @param {import("./records.js").Exchange} record */
export function operationName(record) {
  return operationOf(record).operation?.name?.value;
}

/**
 * A file may have slots that the client fills in, and need not parse until then.
 *
 * @param {string} text
 * @returns {string[]}
 */
export function queryNames(text) {
  return Array.from(text.match(/(?<=^(?:query|mutation) )\w+/gm) ?? []);
}

/**
 * @param {import("./records.js").Exchange} record
 * @returns {string[]}
 */
export function checkGraphQl(record) {
  const name = operationName(record) ?? "(anonymous)";
  const kind = operationOf(record).operation?.operation ?? "query";
  return problemsOf(record).map((problem) => `${kind} ${name}: ${problem}`);
}

/**
 * @param {import("./records.js").Exchange} record
 * @returns {string[]}
 */
function problemsOf(record) {
  const { document, operation, problems } = operationOf(record);
  if (problems.length > 0) return problems;
  if (!document || !operation) return ["the request selects no operation"];

  const given = record.body.variables ?? {};
  const variables = getVariableValues(schema, operation.variableDefinitions ?? [], given);
  if (variables.errors) return variables.errors.map((error) => error.message);

  const { data, errors = [] } = record.response ?? {};
  if (record.status !== 200 || !data) return [`refused: ${JSON.stringify(record.response)}`];
  return [
    ...answerProblems({ schema, document, operation, variables: variables.coerced }, data),
    ...errors.flatMap((/** @type {any} */ error) => checkError(error, data)),
  ];
}

/**
 * @param {{message?: unknown, path?: (string | number)[]}} error
 * @param {any} data
 * @returns {string[]}
 */
function checkError({ message, path }, data) {
  // Another error may have made a null of something that holds the field.
  const value = path?.reduce((parent, key) => (parent === null ? null : parent?.[key]), data);
  return typeof message === "string" && value === null ? [] : ["an error must point at a null"];
}
