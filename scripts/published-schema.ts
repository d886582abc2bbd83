import { type Schema, topologySchema } from "../src/topology/schema.ts";

const VARIABLE: Schema = { type: "string", pattern: "\\$\\{" };

/**
 * Returns the schema for editors. It accepts more than the host's own schema, because an editor sees a file before
 * `${…}` is substituted and before scalars are converted to text.
 */
export function publishedSchema(): Schema {
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    ...asWritten(topologySchema),
    title: "polybolt topology",
  };
}

function asWritten({ description, ...schema }: Schema): Schema {
  const { properties, additionalProperties, items } = schema;
  const written = {
    ...schema,
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([key, child]) => [key, asWritten(child)])),
    }),
    ...(additionalProperties && { additionalProperties: asWritten(additionalProperties) }),
    ...(items && { items: asWritten(items) }),
  };
  const types = [schema.type].flat();
  if (types.includes("object") || types.includes("array")) return { description, ...written };

  const takesAnyScalar = !schema.enum && types.includes("string") && new RegExp(schema.pattern ?? "", "u").test("1");
  const alternatives = takesAnyScalar ? [{ type: "number" }, { type: "boolean" }] : [];
  return { description, anyOf: [written, VARIABLE, ...alternatives] };
}
