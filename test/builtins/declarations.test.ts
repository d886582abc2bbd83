import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { findBuiltin } from "../../src/builtins/index.ts";
import { PAGE, withReference } from "../../src/builtins/reference.ts";
import { loadTopology } from "../../src/topology/load.ts";

const dir = t.testdir({ "a.csv": "", "a.txt": "" });

function load(spout, sink = "out.jsonl", encoding = "utf8") {
  const bolt = `{ use: file, with: { path: ${sink} }, inputs: [{ from: s }] }`;
  writeFileSync(join(dir, "t.yaml"), `\ufeffspouts:\n  s: { use: file, ${spout} }\nbolts:\n  b: ${bolt}\n`, encoding);
  return loadTopology(join(dir, "t.yaml"));
}

t.test("the reference is current, and takes in any built-in", async (t) => {
  const page = readFileSync(PAGE, "utf8");
  t.equal(page, withReference(page), "run: node --import tsx src/builtins/reference.ts");
  const added = { ...findBuiltin("bolt", "stdout"), name: "pigeon", guarantee: "It flies." };
  t.match(withReference(page, [added]), /### `pigeon` sink.*It flies.*`jsonl`/s);
});

t.test("outputs pick columns, also in a UTF-16 topology", async (t) => {
  const { spouts, bolts } = await load("with: { path: '*.csv' }, outputs: [x, y]", "out.jsonl", "utf16le");
  t.strictSame([spouts[0].outputs.get("default"), bolts[0].source.hasFiniteInput], [["x", "y"], true]);
  const followed = await load("with: { path: later.log, follow: true }");
  t.strictSame(
    [followed.spouts[0].outputs.get("default"), followed.bolts[0].source.hasFiniteInput],
    [["line"], undefined],
  );
});

t.test("the path and the line number follow the line, unless outputs places them", async (t) => {
  const fieldsOf = async (spout) => (await load(spout)).spouts[0].outputs.get("default");
  const options = "with: { path: a.csv, path_field: file, line_number_field: at }";
  t.strictSame(await fieldsOf(options), ["line", "file", "at"]);
  t.strictSame(await fieldsOf(`${options}, outputs: [at, x, y, file]`), ["at", "x", "y", "file"]);
  await t.rejects(load(`${options}, outputs: [x, at]`), /"outputs" has no field "file"/);
  await t.rejects(load(`${options}, outputs: [file, at]`), /also needs a field for the record/);
  await t.rejects(load("with: { path: a.txt, line_number_field: line }"), /a name of its own/);
});

t.test("mistakes in the options are found before a run", async (t) => {
  await t.rejects(load("with: { path: a.txt, format: csv }"), /needs the columns or keys/);
  await t.rejects(load("with: { path: a.txt }, outputs: [x, y]"), /or set "format"/);
  await t.rejects(load("with: { path: a.txt, format: json }"), /no format "json"; did you mean "jsonl"/);
  await t.rejects(load("with: { path: a.txt, encoding: klingon }"), /not a known encoding/);
  await t.rejects(load("with: { path: a.csv, delimiter: tab }"), /one ASCII character/);
  await t.rejects(load("with: { path: a.txt, start: latest }"), /without follow/);
  await t.rejects(load("with: { path: a.txt, comment: '#' }"), /only for CSV/);
  await t.rejects(load("with: { path: a.txt, multiline_start: '(' }"), /expected a regular expression/);
  await t.rejects(load("with: { path: a.txt, multiline_start: a, multiline_continue: b }"), /not both/);
  await t.rejects(load("with: { path: a.csv, multiline_start: a }, outputs: [x]"), /only for format: lines/);
  await t.rejects(load("with: { path: a.zst, follow: true }"), /cannot be followed/);
  await t.rejects(load("with: { path: '*.tsv' }"), /no file matches/);
  await t.rejects(load("with: { path: '*.csv' }", "new.csv"), /"s" reads the same file/);
  await t.rejects(load("with: { path: a.txt }", "out.gz"), /does not compress/);
});
