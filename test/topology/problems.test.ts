import { join } from "node:path";
import t, { type Test } from "tap";
import { UserError } from "../../src/base/user-error.ts";
import { loadTopology } from "../../src/topology/load.ts";
import { project } from "./project.ts";

const FILES = { "count.py": "", "book.txt": "", "bad.mjs": "export default 1;", "broken.mjs": "export default (" };

async function problemsOf(t: Test, text: string | Buffer): Promise<string[]> {
  const dir = project(t, { ...FILES, "t.yaml": text });
  const error = await loadTopology(join(dir, "t.yaml")).catch((error) => error);
  t.type(error, UserError);
  return error.message.replaceAll(`${dir}/`, "").split("\n");
}

t.test("every problem is reported at once, in order, with its place and a suggestion", async (t) => {
  const text = `spouts:
  lines:
    use: file
    with: { pth: book.txt }
bolts:
  split:
    run: cuont.py
    paralelism: 2
    inputs: [{ from: line }]
    outputs: [word]
  count:
    run: [pythn9, count.py]
    timeout: 30
    inputs:
      - { from: split, grouping: fields, fields: [wrod] }
      - { from: split, stream: defualt, grouping: feilds }
`;
  const lines = await problemsOf(t, text);
  t.equal(lines.length, 9);
  t.match(lines, [
    't.yaml:4:13: spouts.lines.with.pth: file has no option "pth"; did you mean "path"?',
    't.yaml:7:10: bolts.split.run: there is no script cuont.py; did you mean "count.py"?',
    't.yaml:8:5: bolts.split.paralelism: unknown key "paralelism"; did you mean "parallelism"?',
    't.yaml:9:22: bolts.split.inputs[0].from: unknown component "line"; did you mean "lines"?',
    't.yaml:12:10: bolts.count.run: cannot find the program "pythn9"; install it',
    "t.yaml:13:14: bolts.count.timeout: the duration 30 has no unit; write 30s or 30ms",
    't.yaml:15:51: bolts.count.inputs[0].fields[0]: the stream has no field "wrod"; did you mean "word"?',
    't.yaml:16:32: bolts.count.inputs[1].stream: "split" has no stream "defualt"; did you mean "default"?',
    't.yaml:16:51: bolts.count.inputs[1].grouping: unknown value "feilds"; did you mean "fields"?',
  ]);
});

const SPOUT = "spouts: { s: { run: count.py, outputs: [a] } }\n";
const spout = (keys: string) => `spouts: { s: { ${keys} } }`;
const secondSpout = (keys: string) =>
  `spouts: { users: { use: stdin }, s: { run: count.py, outputs: [a], ${keys} } }\n`;
const bolt = (keys: string) => `${SPOUT}bolts: { b: { run: count.py, ${keys} } }`;
const input = (keys: string) => bolt(`inputs: [{ from: s, ${keys} }]`);
const sink = (keys: string) => `{ use: file, with: { path: book.txt }, ${keys} }`;
const laughs = Array.from({ length: 9 }, (_, n) => `k${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`).join("\n");

/** Each has one fault, and must give one line. */
const FAULTS: Record<string, [string | Buffer, string]> = {
  "an empty file": ["", "t.yaml:1:1: expected a topology"],
  "no spouts": ["name: x", "needs at least one spout"],
  "spouts as a list": ["spouts: [a]\nbolts: { b: { use: stdout, inputs: [{ from: a }] } }", "but found a list"],
  "a component that is text": ["spouts: { s: count.py }", "expected a spout"],
  "a misspelt run": [spout("rnu: count.py"), 'did you mean "run"?'],
  "nothing to run": [spout("outputs: [a]"), "nothing to run"],
  "run and use": [spout("run: count.py, use: stdin"), "not both"],
  "a command as one string": [spout("run: python3 count.py"), "as a list: [python3, count.py]"],
  "a missing script in an argv": [spout("run: [python3, -u, gone.py]"), "there is no script gone.py"],
  "an empty argv": [spout("run: []"), "but found an empty list"],
  "a missing cwd": [spout("run: count.py, cwd: gone"), "there is no folder gone"],
  "with on a program": [spout("run: count.py, with: {}"), "only a built-in"],
  "env on a built-in": [spout("use: stdin, env: { A: b }"), '"env" does not apply'],
  "an unknown built-in": [spout("use: fiel"), 'did you mean "file"?'],
  "a sink as a spout": [spout("use: stdout"), 'it belongs under "bolts"'],
  "a missing option": [spout("use: file"), "spouts.s.with.path: file needs this option"],
  "an option of the wrong type": [spout("use: file, with: { path: [a] }"), "expected a path"],
  "a missing input file": [spout("use: file, with: { path: gone.txt }"), "gone.txt"],
  "a parallel stdin": [spout("use: stdin, parallelism: 2"), "allows at most 1"],
  "two readers of stdin": ["spouts: { a: { use: stdin }, b: { use: stdin } }", "already reads standard input"],
  "too many fields for a built-in": [spout("use: stdin, outputs: [a, b]"), "one name for each field"],
  "inputs on a spout": [spout("use: stdin, inputs: [{ from: s }]"), 'only a bolt has "inputs"'],
  "attempts on a bolt": [bolt("tick: 1s, attempts: 2"), 'only a spout has "attempts"'],
  "a system component": ["spouts: { __acker: { use: stdin } }", 'does not start with "__"'],
  "a system stream": [spout("run: count.py, outputs: { __tick: [a] }"), 'does not start with "__"'],
  "a duplicate field": [spout("run: count.py, outputs: [a, b, a]"), 'outputs[2]: the field "a" is listed twice'],
  "a duplicate key": ["spouts:\n  s: { use: stdin }\n  s: { use: stdin }", "t.yaml:3:3: this key is already"],
  "one name for two roles": [`${SPOUT}bolts: { s: { use: stdout } }`, "a spout already has this name"],
  "a bolt with no inputs": [bolt(""), "would never get anything"],
  "an input with no source": [bolt("inputs: [{ grouping: all }]"), 'add "from"'],
  "an input that is text": [bolt("inputs: [s]"), "expected an input such as { from: lines }"],
  "a duplicate input": [bolt("inputs: [{ from: s }, { from: s, grouping: all }]"), "already reads"],
  "a source with no outputs": [bolt("inputs: [{ from: b }]"), 'give it "outputs"'],
  "a sink as a source": [`${SPOUT}bolts: { b: { use: stdout, inputs: [{ from: b }] } }`, "is a sink"],
  "outputs on a sink": [`${SPOUT}bolts: { b: ${sink("inputs: [{ from: s }], outputs: [a]")} }`, "emits nothing"],
  "a sink over its input": [`spouts: { s: ${sink("")} }\nbolts: { b: ${sink("inputs: [{ from: s }]")} }`, "same file"],
  "direct beside shuffle": [
    `${SPOUT}bolts:\n  b: { use: stdout, inputs: [{ from: s }] }\n  c: { run: count.py, inputs: [{ from: s, grouping: direct }] }`,
    "direct for all of its readers or for none",
  ],
  "a fields grouping with no fields": [input("grouping: fields"), 'add "fields: [a]"'],
  "fields with no grouping": [input("fields: [a]"), 'did you mean "grouping: fields"?'],
  "a custom grouping with no module": [input("grouping: custom"), 'needs "module"'],
  "a missing module": [input("grouping: custom, module: bda.mjs"), 'did you mean "bad.mjs"?'],
  "a module with no function": [input("grouping: custom, module: bad.mjs"), "function as its default export"],
  "a module that does not load": [input("grouping: custom, module: broken.mjs"), "SyntaxError"],
  "a zero duration": [`${SPOUT}timeout: 0s`, "out of range"],
  "a max_future with no unit": [`${SPOUT}max_future: 60`, "max_future: expected a duration such as 1h, or none"],
  "a max_future that is a word": [bolt("inputs: [{ from: s }], max_future: never"), "or none"],
  "a zero max_future": [`${SPOUT}max_future: 0s`, "out of range"],
  "a misspelt time zone": [`${SPOUT}timezone: Europe/Berln`, 'did you mean "Europe/Berlin"?'],
  "a time zone's abbreviation": [bolt("inputs: [{ from: s }], timezone: CEST"), "write an area and a city"],
  "an offset as a time zone": [`${SPOUT}timezone: "+02:00"`, "write an area and a city"],
  "an idle_advance that is a duration": [`${SPOUT}idle_advance: 1m`, "idle_advance: expected true or false"],
  "a time zone on a spout": [spout("run: count.py, timezone: UTC"), "spouts.s.timezone"],
  "after with a misspelt spout": [secondSpout("after: [usres]"), 'no spout "usres"; did you mean "users"?'],
  "after with a bolt": [
    `${secondSpout("after: [b]")}bolts: { b: { use: stdout, inputs: [{ from: s }] } }`,
    '"b" is a bolt',
  ],
  "after with the spout itself": [secondSpout("after: [s]"), '"s" would wait for itself'],
  "after with no list": [secondSpout("after: users"), "expected a list of spouts"],
  "an unknown unit": [`${SPOUT}timeout: 5 sec`, '"5 sec" is not a duration'],
  "two spellings that disagree": [`${SPOUT}tick: 1s\nconfig: { topology.tick.tuple.freq.secs: 2 }`, "disagrees"],
  "a Storm key with a unit": [`${SPOUT}config: { topology.message.timeout.secs: 5s }`, "a number of seconds"],
  "config that JSON cannot carry": [`${SPOUT}config: { a: [.inf] }`, "config.a[0]: JSON has no way"],
  "too much parallelism": [spout("run: count.py, parallelism: 1025"), "from 1 to 1024"],
  "an unsafe name": [`${SPOUT}name: a/b`, "can be a folder's"],
  "an unset variable": [spout(`run: "\${POLYBOLT_TEST_UNSET}"`), "POLYBOLT_TEST_UNSET is not set"],
  "an unset variable in an option": [spout(`use: file, with: { path: "\${POLYBOLT_TEST_UNSET}" }`), "is not set"],
  "a malformed variable": [`${SPOUT}name: a\${b c}`, "for a literal"],
  "control characters": [`${SPOUT}"\\e[2J": 1`, 'unknown key "\\x1b[2J"'],
  "a tab as indentation": ["spouts:\n\ts: { use: stdin }", "use spaces"],
  "an unknown tag": [`${SPOUT}name: !env X`, "!env"],
  "Latin-1": [Buffer.from(`# caf\xe9\n${SPOUT}`, "latin1"), "save it as UTF-8"],
  "a huge file": [`#${"x".repeat(4 * 2 ** 20)}`, "at most 4 MiB"],
  "aliases that multiply": [`k0: &a0 [x]\n${laughs}`, "cannot expand the YAML aliases"],
  "an alias inside itself": [`${SPOUT}config: &a { b: *a }`, "contain itself"],
};

for (const [name, [text, expected]] of Object.entries(FAULTS)) {
  t.test(name, async (t) => {
    const lines = await problemsOf(t, text);
    t.match(lines[0], expected);
    t.strictSame(lines.slice(1), []);
  });
}

t.test("spouts that wait for each other are both named", async (t) => {
  const text = "spouts: { a: { run: count.py, after: [b] }, b: { run: count.py, after: [a] } }";
  t.match(await problemsOf(t, text), ['"a" would wait for itself', '"b" would wait for itself']);
});

t.test("an unquoted variable in a flow map gets a hint", async (t) => {
  t.match((await problemsOf(t, spout(`use: file, with: { path: \${BOOK} }`)))[0], "in quotes");
});

t.test("a non-breaking space gets a hint", async (t) => {
  t.match((await problemsOf(t, `name:\u00a0x\n${SPOUT}`))[0], "non-breaking spaces");
});

t.test("a missing file and a folder are named", async (t) => {
  const dir = project(t);
  await t.rejects(loadTopology(join(dir, "gone.yaml")), /gone.yaml: there is no such file/);
  await t.rejects(loadTopology(dir), /this is a folder/);
});
