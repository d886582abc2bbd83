import { Ajv } from "ajv";
import t from "tap";
import { parse } from "yaml";
import { publishedSchema } from "../../scripts/published-schema.ts";

const schema = JSON.parse(JSON.stringify(publishedSchema()));
const validate = new Ajv({ allowUnionTypes: true }).compile(schema);
const accepts = (bolt: string) => validate(parse(`bolts: { b: { ${bolt} } }`));

t.test("an editor accepts what the loader accepts", async (t) => {
  t.ok(
    accepts(`run: [python3, a.py, 3], env: { PORT: 80 }, parallelism: "\${N}", tick: "\${T}s", outputs: { s: [a] }`),
  );
});

t.test("an editor marks mistakes", async (t) => {
  for (const bolt of ["rnu: a.py", "tick: 5", "parallelism: 0", "inputs: [{ grouping: any }]", "outputs: [a, a]"]) {
    t.notOk(accepts(bolt), bolt);
  }
});

t.test("every key has a description", async (t) => {
  const bolt = schema.properties.bolts.additionalProperties;
  for (const { properties } of [schema, bolt, bolt.properties.inputs.items]) {
    for (const [key, { description }] of Object.entries(properties)) t.match(description, /\w/, key);
  }
});
