import { join } from "node:path";
import t, { type Test } from "tap";
import { loadTopology, locateTopology } from "../../src/topology/load.ts";
import { project } from "./project.ts";

const SCRIPTS = { "split.rb": "", "count.py": "", "book.txt": "" };

const WORD_COUNT = `name: word-count
spouts:
  lines:
    use: file
    with: { path: "\${POLYBOLT_TEST_UNSET:-book.txt}" }
bolts:
  split:
    run: split.rb
    parallelism: 2
    inputs: [{ from: lines }]
    outputs: [word]
  count:
    run: [python3, count.py]
    inputs: [{ from: split, grouping: fields, fields: [word] }]
    outputs: { default: [word, count], errors: [why] }
  print:
    use: stdout
    inputs: [{ from: count }]
`;

function file(t: Test, text: string, files = {}, name = "topology.yaml") {
  return join(project(t, { ...SCRIPTS, ...files, [name]: text }), name);
}

/** One spout `s` and one bolt `b`, with more keys for the top and for each. */
function pair({ top = "", spout = "", bolt = "", input = "" }) {
  return `${top}
spouts: { s: { run: count.py, outputs: [a, b], ${spout} } }
bolts: { b: { run: count.py, inputs: [{ from: s, ${input} }], ${bolt} } }`;
}

t.test("a bolt inherits the event-time keys from the top, and may replace them", async (t) => {
  const top = "max_future: 2d\ntimezone: europe/berlin\nidle_advance: true";
  const boltWith = async (bolt: string) => (await loadTopology(file(t, pair({ top, bolt })))).bolts[0];
  t.hasStrict(await boltWith(""), { maxFutureMs: 172_800_000, timezone: "Europe/Berlin", idleAdvance: true });
  t.hasStrict(await boltWith("max_future: none, timezone: Asia/Kolkata, idle_advance: false"), {
    maxFutureMs: Infinity,
    timezone: "Asia/Kolkata",
    idleAdvance: false,
  });
});

t.test("a topology gets its defaults and absolute paths", async (t) => {
  const { name, dir, spouts, bolts } = await loadTopology(file(t, WORD_COUNT));
  t.equal(name, "word-count");
  t.hasStrict(spouts[0], { role: "spout", attempts: 3, maxPending: undefined, parallelism: 1 });
  t.hasStrict(spouts[0].source, { kind: "builtin", name: "file", options: { path: join(dir, "book.txt") } });
  t.strictSame([...spouts[0].outputs], [["default", ["line"]]]);
  t.strictSame(bolts[0], {
    name: "split",
    role: "bolt",
    capabilities: { hasProcesses: true, isSink: false, prints: false },
    source: {
      kind: "program",
      run: join(dir, "split.rb"),
      cwd: dir,
      topologyDir: dir,
      env: {},
      serializer: "json",
      protocol: "batch",
      codec: undefined,
    },
    parallelism: 2,
    inputs: [{ from: "lines", stream: "default", grouping: { type: "shuffle" }, groupingNamed: false }],
    outputs: new Map([["default", ["word"]]]),
    config: {},
    tickMs: undefined,
    timeoutMs: 30_000,
    livenessMs: 30_000,
    startupMs: 300_000,
    attempts: 3,
    afterCommit: false,
    idleInputMs: 60_000,
    idleAdvance: false,
    maxFutureMs: 3_600_000,
    timezone: "UTC",
    batch: undefined,
    concurrency: 1,
  });
  t.hasStrict(bolts[1].inputs[0], { grouping: { type: "fields", fields: ["word"] }, groupingNamed: true });
  t.strictSame([...bolts[1].outputs.keys()], ["default", "errors"]);
  t.equal(bolts[2].outputs.size, 0);
});

t.test("a BOM and CRLF change nothing", async (t) => {
  const dir = project(t, {
    ...SCRIPTS,
    "a.yaml": WORD_COUNT,
    "b.yaml": `\ufeff${WORD_COUNT.replaceAll("\n", "\r\n")}`,
  });
  t.strictSame(await loadTopology(join(dir, "b.yaml")), await loadTopology(join(dir, "a.yaml")));
});

t.test("JSON works, the name defaults to the file's, and outputs renames a built-in's fields", async (t) => {
  const json = JSON.stringify({ spouts: { s: { use: "stdin", outputs: ["text"] } } }, null, "\t");
  const { name, spouts } = await loadTopology(file(t, json, {}, "my flow (2).json"));
  t.equal(name, "my flow (2)");
  t.strictSame(spouts[0].outputs.get("default"), ["text"]);
});

t.test("a component's settings beat the top's, in either spelling", async (t) => {
  const text = pair({
    top: "tick: 2m\nattempts: 5\nconfig: { topology.message.timeout.secs: 7, topology.max.spout.pending: 9, k: top }",
    spout: "attempts: 1, config: { topology.subprocess.timeout.secs: 3 }",
    bolt: "timeout: 1.5s, config: { topology.tick.tuple.freq.secs: 4, k: own, big: 9223372036854775807 }",
  });
  const { spouts, bolts } = await loadTopology(file(t, text));
  t.hasStrict(spouts[0], { attempts: 1, maxPending: 9, livenessMs: 3000, config: { k: "top" } });
  t.hasStrict(bolts[0], { attempts: 5, tickMs: 4000, timeoutMs: 1500, livenessMs: 1500 });
  t.hasStrict(bolts[0].config, { k: "own", big: 2n ** 63n - 1n, "topology.max.spout.pending": 9 });
});

t.test("Storm's null switches an inherited tick off", async (t) => {
  const text = pair({ top: "tick: 1s", bolt: "config: { topology.tick.tuple.freq.secs: null }" });
  t.equal((await loadTopology(file(t, text))).bolts[0].tickMs, undefined);
});

t.test("protocol and codec are inherited, and the codec option overrides them all", async (t) => {
  const path = file(t, pair({ top: "protocol: classic\ncodec: json", bolt: "protocol: batch, codec: msgpack" }));
  const { spouts, bolts } = await loadTopology(path);
  t.hasStrict(spouts[0].source, { protocol: "classic", codec: "json" });
  t.hasStrict(bolts[0].source, { protocol: "batch", codec: "msgpack" });
  t.hasStrict((await loadTopology(path, { codec: "json" })).bolts[0].source, { codec: "json" });
});

t.test("variables are substituted as text, once, and as numbers only where one is wanted", async (t) => {
  Object.assign(process.env, { TASKS: "4", ODD: `a: [b, "$&" \${TASKS}\n# c`, EMPTY: "" });
  const config = `{ n: "\${TASKS}", odd: "\${ODD}", literal: "$\${TASKS} $5", e: "\${EMPTY}|\${EMPTY:-x}" }`;
  const text = pair({ bolt: `parallelism: "\${TASKS}", tick: "\${TASKS}s", config: ${config}` });
  t.hasStrict((await loadTopology(file(t, text))).bolts[0], {
    parallelism: 4,
    tickMs: 4000,
    config: { n: "4", odd: process.env.ODD, literal: `\${TASKS} $5`, e: "|x" },
  });
});

t.test("arguments and environment values stay as they were typed, also through anchors", async (t) => {
  const text = `
spouts:
  a: &shared { run: [python3, count.py, 1.10, 007, True], env: { PORT: 0x50 } }
  b: { <<: *shared, parallelism: 2 }`;
  for (const { source } of (await loadTopology(file(t, text))).spouts) {
    t.hasStrict(source, { run: ["python3", "count.py", "1.10", "007", "True"], env: { PORT: "0x50" } });
  }
});

t.test("partial-key falls back on the first field, and a custom grouping is loaded", async (t) => {
  const partial = await loadTopology(file(t, pair({ input: "grouping: partial-key" })));
  t.strictSame(partial.bolts[0].inputs[0].grouping, { type: "partial-key", fields: ["a"] });

  const files = { "last.mjs": "export default ({ targets }) => () => targets.at(-1);" };
  const custom = await loadTopology(file(t, pair({ input: "grouping: custom, module: last.mjs" }), files));
  t.equal(custom.bolts[0].inputs[0].grouping.create({ targets: [3, 4] })([]), 4);
});

t.test("a topology can be located when only its name is sound", async (t) => {
  const path = file(t, pair({ top: "name: kept\nbogus: 1", bolt: `cwd: "\${POLYBOLT_TEST_UNSET}"` }));
  t.strictSame(await locateTopology(path), { name: "kept", dir: join(path, "..") });
  await t.rejects(locateTopology(file(t, "name: ../up")), /:1:7: name: expected a name that can be a folder's/);
  await t.rejects(locateTopology(file(t, "")), /expected a topology/);
});
