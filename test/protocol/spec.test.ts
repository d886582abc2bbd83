import { readdirSync, readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { allRules } from "../../src/subprocess/inspect/rules.ts";
import { schemaProblem } from "../../src/subprocess/inspect/schemas.ts";

const read = (...path) => readFileSync(packagePath("protocol", ...path), "utf8");

/** The schemas that each page's examples belong to. */
const PAGES = {
  "README.md": ["handshake-host", "handshake-child"],
  "classic.md": ["handshake-host", "handshake-child", "classic-host", "classic-child"],
  "batch.md": ["batch-host", "batch-child"],
  "state.md": ["batch-host", "batch-child"],
  "values.md": ["escape"],
};

function examples(page) {
  const found = read(page).matchAll(/```json\n([^`]*)```|`(\{"[^`]*)`|bare list, such as `([^`]*)`/g);
  return [...found].map((match) => JSON.parse(match[1] ?? match[2] ?? match[3]));
}

const schemaFiles = readdirSync(packagePath("protocol/schemas")).map((file) => JSON.parse(read("schemas", file)));

t.test("each schema is a valid JSON Schema", async (t) => {
  const ajv = new Ajv2020();
  for (const schema of schemaFiles) t.ok(ajv.validateSchema(schema), schema.$id);
});

t.test("each example in the text fits a schema", async (t) => {
  for (const [page, files] of Object.entries(PAGES)) {
    for (const example of examples(page)) {
      const fits = files.some((file) => schemaProblem(file, undefined, example) === undefined);
      t.ok(fits, `${page}: ${JSON.stringify(example).slice(0, 60)}`);
    }
  }
});

t.test("each message that has a schema has an example", async (t) => {
  const all = Object.keys(PAGES).flatMap(examples);
  for (const { $id, anyOf } of schemaFiles) {
    const names = anyOf.map(({ $ref }) => $ref.split("/").at(-1));
    const file = $id.replace(".json", "");
    const unshown = names.filter((name) => all.every((example) => schemaProblem(file, name, example) !== undefined));
    t.strictSame(unshown, [], $id);
  }
});

t.test("the schemas refuse wrong messages", async (t) => {
  const wrong = [
    ["handshake-child", { pid: "4711" }],
    ["handshake-host", { conf: {}, context: {} }],
    ["classic-child", { command: "ack", id: 7 }],
    ["classic-child", { command: "emit", tuple: "a" }],
    ["classic-host", { command: "ack" }],
    ["batch-child", { command: "emit", count: 1, values: ["a"], replay: "spout" }],
    ["batch-child", { command: "ack", ids: [0, 1] }],
    ["batch-host", { command: "next" }],
    ["batch-child", { command: "state", entries: ["a", 1] }],
    ["batch-host", { command: "watermark" }],
    ["escape", { $polybolt: ["int", 7] }],
    ["escape", { $polybolt: ["bytes", "aGk="], other: 1 }],
  ];
  for (const [file, message] of wrong)
    t.type(schemaProblem(file, undefined, message), "string", JSON.stringify(message));
});

t.test("each rule has its own name and one strength", async (t) => {
  const names = allRules().map(({ name }) => name);
  t.equal(new Set(names).size, names.length);
  const vague = allRules().filter(({ text }) => text.includes("MUST") === text.includes("SHOULD"));
  t.strictSame(vague, []);
});

t.test("nothing is required outside a numbered rule", async (t) => {
  const count = (text) => text.match(/MUST|SHOULD/g)?.length ?? 0;
  for (const page of ["classic.md", "batch.md", "state.md", "values.md"]) {
    const rules = allRules().filter((rule) => rule.page === `protocol/${page}`);
    t.equal(count(rules.map(({ text }) => text).join()), count(read(page)), page);
  }
});

t.test("the checker cites only rules that exist", async (t) => {
  const sources = ["src/tools/conform", "src/subprocess/inspect"]
    .flatMap((folder) => readdirSync(packagePath(folder), { recursive: true }).map((file) => `${folder}/${file}`))
    .filter((file) => file.endsWith(".ts"));
  const cited = sources.flatMap((file) => readFileSync(packagePath(file), "utf8").match(/(?<=")[A-Z]\d+(?=")/g) ?? []);
  t.ok(cited.includes("C21"));
  t.strictSame(
    cited.filter((name) => !allRules().some((rule) => rule.name === name)),
    [],
  );
});
