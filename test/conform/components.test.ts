import { join } from "node:path";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { notPassed, PYTHON, report, run } from "./helpers.ts";

t.setTimeout(300_000);

const python = (source) => [PYTHON, "-c", source];
const bolt = (module, body, argument = "") =>
  python(`from ${module} import Bolt\nclass B(Bolt):\n  def process(self, tup): ${body}\nB(${argument}).run()`);
const onStorm = (source) =>
  python(`import sys\nsys.path.insert(0, ${JSON.stringify(packagePath(".tools/storm"))})\nimport storm\n${source}`);
const named = (results, name) => results.find((result) => result.name === name);

t.test("a batch bolt is checked at every level, with its samples, fields and conf", async (t) => {
  const dir = t.testdir({ "samples.jsonl": '\ufeff["a b", 1]\r\n\r\n["c", 0]\r\n' });
  const split = python(`from polybolt import Bolt
class Split(Bolt):
  def initialize(self, conf, context): self.top = conf["top"]
  def process(self, tup):
    for word in tup["line"].split(): self.emit([word, self.top // tup["n"]])
Split().run()`);
  const options = {
    as: "bolt",
    input: join(dir, "samples.jsonl"),
    fields: "line, n",
    config: '{"top":4,"topology.tick.tuple.freq.secs":1}',
  };
  const { code, results } = await report(split, options);
  t.strictSame([code, notPassed(results)], [0, []]);
  t.match(named(results, "msgpack/bolt/samples").note, /^2 emitted, 1 acked, 1 failed, first error: ZeroDivisionError/);
});

t.test("a window bolt is checked at the state level alone", async (t) => {
  const config = JSON.stringify({ "testee.window": { kind: "tumbling", count: 2 } });
  const testee = [PYTHON, packagePath("adapters/python/conformance/testee.py"), "window-bolt"];
  const { code, results } = await report(testee, { as: "bolt", config, fields: "a,b,c", filter: ["heartbeats", "S7"] });
  t.equal(code, 0);
  t.strictSame(
    results.map(({ level, status }) => `${level} ${status}`),
    ["classic skipped", "batch skipped", "msgpack skipped", "state passed", "state passed"],
  );
});

t.test("a spout that waits on its source conforms", async (t) => {
  const spout = python(`import time
from polybolt import Spout
class S(Spout):
  def next_tuple(self):
    self.emit(["a"])
    with self.waiting(): time.sleep(600)
S().run()`);
  const { code, results } = await report(spout, { as: "spout", filter: ["batch/"] });
  t.strictSame([code, notPassed(results)], [0, []]);
});

for (const serializer of ["json", "msgpack"]) {
  t.test(`a pystorm bolt under ${serializer} passes classic, and skips the rest`, async (t) => {
    const command = bolt("pystorm", "self.emit(tup.values)", `serializer="${serializer}"`);
    const { code, results } = await report(command, {
      as: "bolt",
      serializer,
      filter: ["classic/", "batch/bolt/samples"],
    });
    t.equal(code, 0);
    t.match(named(results, "classic/bolt/samples"), { status: "passed", note: /^3 emitted/ });
    t.match(named(results, "batch/bolt/samples"), { status: "skipped" });
  });
}

t.test("a bolt that acks by hand under pystorm's automatic acking is caught", async (t) => {
  const { code, results } = await report(bolt("pystorm", "self.ack(tup)"), {
    as: "bolt",
    filter: ["classic/bolt/samples"],
  });
  t.match({ code, results }, { code: 1, results: [{ finding: { rule: { name: "C21" } } }] });
});

t.test("a spout on Storm's own adapter conforms", async (t) => {
  const spout = onStorm(`class S(storm.Spout):
  def nextTuple(self): storm.emit(["a"], id=7)
S().run()`);
  const { code, results } = await report(spout, { as: "spout", filter: ["classic/"] });
  t.strictSame([code, notPassed(results)], [0, []]);
  t.equal(named(results, "classic/spout/acks").note, "2 emitted");
});

t.test("a bolt gets a tick only if its config asks for ticks", async (t) => {
  const split = onStorm(`class Split(storm.BasicBolt):
  def process(self, tup):
    for word in tup.values[0].split(): storm.emit([word])
Split().run()`);
  const unasked = await report(split, { as: "bolt" });
  t.equal(unasked.code, 0);
  t.match(named(unasked.results, "classic/bolt/samples"), { status: "passed", note: "11 emitted, 3 acked" });
  t.match(named(unasked.results, "classic/bolt/ticks"), { status: "skipped", note: /topology.tick.tuple.freq.secs/ });

  const config = '{"topology.tick.tuple.freq.secs":5}';
  const [{ note, finding }] = (await report(split, { as: "bolt", config, filter: ["classic/bolt/ticks"] })).results;
  t.match(note, /3 acked, 1 failed, first error: AttributeError/);
  t.equal(finding, undefined);
});

t.test("a component gets the name, input and config file that the options give", async (t) => {
  const dir = t.testdir({ "config.yaml": "\ufefflimits: { top: 4, ratio: 1.0 }\r\n" });
  const seen = "self.component_name, tup.component, tup.stream, tup['n'], self.storm_conf['limits']";
  const options = { name: "totals", from: "orders:paid", fields: "n", config: join(dir, "config.yaml") };
  const command = bolt("polybolt", `raise ValueError(${seen})`);
  const { results } = await report(command, { as: "bolt", filter: ["batch/bolt/samples"], ...options });
  t.match(results[0].note, "('totals', 'orders', 'paid', 'the quick brown fox', {'top': 4, 'ratio': 1.0})");
});

t.test("the run stops at the first case that times out, unless that is a known failure", async (t) => {
  const deaf = onStorm(`storm.initComponent()
storm.readMsg()
storm.sync()
while True: storm.readMsg()`);
  const options = { as: "bolt", timeout: 1000, filter: ["classic/bolt/heartbeats", "classic/bolt/exits-mid-frame"] };
  const stopped = await report(deaf, options);
  t.match(stopped, { code: 1, not_run: 1, results: [{ finding: { rule: { name: "C24" } } }] });

  const knownFailures = join(t.testdir({ known: "classic/bolt/heartbeats\n" }), "known");
  const { results } = await report(deaf, { ...options, knownFailures });
  t.match(results, [{ status: "known" }, { status: "passed" }]);
});

t.test("the wrong role is named", async (t) => {
  const { results } = await report(bolt("polybolt", "pass"), { as: "spout", filter: ["batch/spout/acks"] });
  t.match(results, [{ finding: { expected: "a spout", actual: "it says that it is a bolt" } }]);
});

t.test("bad samples are refused by line", async (t) => {
  const dir = t.testdir({
    object: '["a"]\n{"a":1}\n',
    ragged: '["a"]\n\n["a",2]\n',
    broken: "[a]",
    empty: "\n",
    good: "[1]",
  });
  const mistakes = [
    [{ input: join(dir, "object") }, /object:2: this is no array/],
    [{ input: join(dir, "ragged") }, /ragged:3: this tuple has 2 values, and the first 1/],
    [{ input: join(dir, "broken") }, /broken:1: not JSON at "a\]"/],
    [{ input: join(dir, "empty") }, /holds 0 tuples/],
    [{ input: join(dir, "good"), fields: "a,b" }, /--fields names 2/],
    [{ config: "[]" }, /--config takes a JSON object/],
    [{ config: join(dir, "good") }, /--config takes .* this is no object/],
    [{ config: join(dir, "missing") }, /Cannot read --config/],
  ];
  for (const [options, message] of mistakes) {
    await t.rejects(run(["true"], { as: "bolt", ...options }), { name: "UserError", message });
  }
});
