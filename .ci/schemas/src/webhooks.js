import { Description, octokitFile } from "./openapi.js";

const webhooks = new Description(
  JSON.parse(octokitFile("openapi-webhooks/generated/api.github.com.json")),
);

/**
 * @param {import("./records.js").Webhook} record
 * @returns {string[]}
 */
export function checkWebhook({ event, payload }) {
  // The action of a dispatch is whatever its sender chose, so only a sample is described.
  const action = event === "repository_dispatch" ? "sample.collected" : payload.action;
  const name = [event, action].filter(Boolean).join("-").replaceAll("_", "-");
  const webhook = webhooks.document.webhooks[name];
  if (!webhook) return [`${name} is not a documented webhook`];
  const { schema } = webhook.post.requestBody.content["application/json"];
  return webhooks.problems(schema, payload, `${name} payload`);
}
