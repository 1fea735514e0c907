import { readFileSync } from "node:fs";

import { Ajv } from "ajv";
import formats from "ajv-formats";

/**
 * Reads a file of a package without importing it, which would load every edition of GitHub.
 *
 * @param {string} path
 */
export function octokitFile(path) {
  return readFileSync(new URL(`../node_modules/@octokit/${path}`, import.meta.url), "utf8");
}

/** An OpenAPI description, whose schemas are compiled as they are needed. */
export class Description {
  #ajv = new Ajv({
    strict: false,
    validateSchema: false,
    allErrors: true,
    inlineRefs: false,
    logger: false,
    code: { optimize: false },
  });

  /** @type {Map<object, import("ajv").ValidateFunction>} */
  #compiled = new Map();

  /** @param {any} document */
  constructor(document) {
    this.document = document;
    formats.default(this.#ajv);
    for (const [name, schema] of Object.entries(document.components.schemas)) {
      this.#ajv.addSchema(toJsonSchema(schema), name);
    }
  }

  /**
   * Follows a `$ref`, if that is what `node` is.
   *
   * @param {any} node
   * @returns {any}
   */
  resolve(node) {
    if (!node?.$ref) return node;
    const [, , section, name] = node.$ref.split("/");
    return this.resolve(this.document.components[section][name]);
  }

  /**
   * @param {object} schema
   * @param {unknown} value
   * @param {string} what
   * @returns {string[]}
   */
  problems(schema, value, what) {
    const validate = this.#compiled.get(schema) ?? this.#ajv.compile(toJsonSchema(schema));
    this.#compiled.set(schema, validate);
    if (validate(value)) return [];
    return (validate.errors ?? []).map((error) => `${what}${error.instancePath} ${error.message}`);
  }
}

/**
 * Rewrites references and OpenAPI 3.0's `nullable` for Ajv.
 *
 * @param {any} node
 * @returns {any}
 */
function toJsonSchema(node) {
  if (typeof node !== "object" || node === null) return node;
  const { nullable, ...schema } = node;
  if (schema.$ref) schema.$ref = schema.$ref.split("/").at(-1);
  for (const key of ["items", "additionalProperties", "not"]) {
    if (key in schema) schema[key] = toJsonSchema(schema[key]);
  }
  for (const key of ["allOf", "anyOf", "oneOf"]) {
    if (key in schema) schema[key] = schema[key].map(toJsonSchema);
  }
  if (schema.properties) {
    const properties = Object.entries(schema.properties);
    schema.properties = Object.fromEntries(properties.map(([key, it]) => [key, toJsonSchema(it)]));
  }
  // Ajv would take an `id` or `$id` inside an example for a schema's own.
  delete schema.example;
  delete schema.examples;
  return nullable ? { if: { type: "null" }, else: schema } : schema;
}
