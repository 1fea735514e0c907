/** Checks that an answer has exactly the shape and types that its query asks for. */
import { isAbstractType, isEnumType, isListType, isNonNullType, isScalarType } from "graphql";
import { collectFields, collectSubfields } from "graphql/execution/collectFields.js";

/**
 * @typedef {import("graphql").FieldNode} FieldNode
 *
 * @typedef {object} Call
 * @property {import("graphql").GraphQLSchema} schema
 * @property {import("graphql").DocumentNode} document
 * @property {import("graphql").OperationDefinitionNode} operation
 * @property {Record<string, unknown>} variables
 *
 * @typedef {Call & {fragments: Record<string, import("graphql").FragmentDefinitionNode>}} Context
 */

/** @param {RegExp} pattern */
const text = (pattern) => (/** @type {unknown} */ it) => typeof it === "string" && pattern.test(it);

/** @type {Record<string, (value: any) => boolean>} */
const SCALARS = {
  BigInt: text(/^-?\d+$/),
  Boolean: (value) => typeof value === "boolean",
  DateTime: text(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/),
  Float: (value) => typeof value === "number",
  GitObjectID: text(/^[0-9a-f]{40}$/),
  ID: text(/./),
  Int: (value) => value === (value | 0),
  URI: text(/^(\/|\w+:)\S*$/),
};

/**
 * @param {Call} call
 * @param {any} data
 * @returns {string[]}
 */
export function answerProblems(call, data) {
  const { schema, document, operation, variables } = call;
  const root = schema.getRootType(operation.operation);
  if (!root) return [`the schema has no ${operation.operation}`];
  const fragments = Object.fromEntries(
    document.definitions.flatMap((it) =>
      it.kind === "FragmentDefinition" ? [[it.name.value, it]] : [],
    ),
  );
  const fields = collectFields(schema, fragments, variables, root, operation.selectionSet);
  return checkObject({ ...call, fragments }, root, fields, data, "data");
}

/**
 * @param {Context} context
 * @param {import("graphql").GraphQLObjectType} type
 * @param {Map<string, readonly FieldNode[]>} fields
 * @param {any} value
 * @param {string} path
 * @returns {string[]}
 */
function checkObject(context, type, fields, value, path) {
  const unasked = Object.keys(value).filter((key) => !fields.has(key));
  if (unasked.length > 0) return unasked.map((key) => `${path}.${key} was not asked for`);
  return [...fields].flatMap(([key, nodes]) => {
    if (!(key in value)) return [`${path}.${key} is missing`];
    // Validation leaves `__typename` as the only field that a type does not list.
    const field = type.getFields()[nodes[0]?.name.value ?? ""];
    if (!field) return value[key] === type.name ? [] : [`${path}.${key} is not ${type.name}`];
    return checkValue(context, field.type, nodes, value[key], `${path}.${key}`);
  });
}

/**
 * @param {Context} context
 * @param {import("graphql").GraphQLOutputType} type
 * @param {readonly FieldNode[]} nodes
 * @param {any} value
 * @param {string} path
 * @returns {string[]}
 */
function checkValue(context, type, nodes, value, path) {
  const mismatch = () => [`${path} is not a valid ${type}`];
  if (value === null) return isNonNullType(type) ? mismatch() : [];
  if (isNonNullType(type)) return checkValue(context, type.ofType, nodes, value, path);
  if (isListType(type)) {
    if (!Array.isArray(value)) return mismatch();
    return value.flatMap((item) => checkValue(context, type.ofType, nodes, item, `${path}[]`));
  }
  if (isEnumType(type)) return type.getValue(value) ? [] : mismatch();
  if (isScalarType(type)) return (SCALARS[type.name] ?? text(/^/))(value) ? [] : mismatch();
  if (typeof value !== "object" || Array.isArray(value)) return mismatch();

  // Without `__typename`, the value passes if it fits any type that it could have.
  const { schema, fragments, variables } = context;
  const possible = isAbstractType(type) ? schema.getPossibleTypes(type) : [type];
  const candidates = possible.filter(({ name }) => name === (value.__typename ?? name));
  let problems = mismatch();
  for (const candidate of candidates) {
    const fields = collectSubfields(schema, fragments, variables, candidate, nodes);
    const found = checkObject(context, candidate, fields, value, path);
    if (found.length === 0) return [];
    if (candidates.length === 1) problems = found;
  }
  return problems;
}
