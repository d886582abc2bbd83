import t from "tap";
import { runTopology } from "../../src/host/host.ts";
import { storedRootsOf } from "../../src/storage/root-records.ts";
import { Audit } from "../../src/tools/chaos/audit.ts";
import { withListener } from "../../src/tools/chaos/task-listener.ts";
import { verdict } from "../../src/tools/chaos/verdict.ts";
import { loadTopology } from "../../src/topology/load.ts";
import { lines, pythonBolt, range } from "../support/components.ts";
import { project } from "../support/project.ts";

/** Stands for an engine with a fault: it takes a bolt's fails for acks. */
const deafToFails = (startTask) => (start, events) => startTask(start, { ...events, fail: events.ack });

async function audited(t, spoil) {
  const folder = project(t, {
    "numbers.txt": lines([...range(10), 3]),
    // What it emits differs at each attempt.
    "stamp.py": pythonBolt(`
      def process(self, tup):
          self.emit([tup["line"], time.time_ns()])
    `),
    "picky.py": pythonBolt(`
      to_fail = {"5"}

      def process(self, tup):
          if tup["n"] in self.to_fail:
              self.to_fail.remove(tup["n"])
              self.fail(tup)
    `),
    "topology.yaml": {
      spouts: { numbers: { use: "file", with: { path: "numbers.txt" } } },
      bolts: {
        stamp: { run: "stamp.py", inputs: [{ from: "numbers" }], outputs: ["n", "time"] },
        picky: { run: "picky.py", inputs: [{ from: "stamp" }] },
      },
    },
  });
  const audit = new Audit();
  const wrapTasks = (start) => spoil(withListener(start, (task) => audit.listen(task)));
  const options = { wrapTasks, log() {} };
  const summary = await runTopology(await loadTopology(folder.path("topology.yaml")), options);
  const faults = { kill: 1, hang: 0, freeze: 0, slow: 0 };
  return { summary, open: audit.open(), ...verdict({ seed: 1, faults, audit, summary, comparison: undefined }) };
}

t.test("a root whose replay succeeds is not lost, though its tuples differ", async (t) => {
  const { open, exitCode } = await audited(t, (start) => start);
  t.strictSame([open, exitCode], [[], 0]);
});

t.test("a root that the engine drops deep in its tree is lost, whatever the engine says", async (t) => {
  const { summary, open, text, exitCode } = await audited(t, deafToFails);
  t.hasStrict(summary, { exit_code: 0, unfinished: 0 });
  t.strictSame(open, [{ source: "numbers", values: '["5"]', count: 1 }]);
  t.match(text, 'lost: 1 tuple\n  numbers ["5"]');
  t.equal(exitCode, 3);
});

t.test("a rejected tuple is settled by its dead letter, for the bolt that rejected it alone", async (t) => {
  const audit = new Audit();
  const task = (name, taskId, from?) => {
    const inputs = [{ from, stream: "default", grouping: { type: "shuffle" } }];
    return audit.listen({ component: { name, role: from ? "bolt" : "spout", inputs }, taskId, index: 0 });
  };
  const [events, parse] = [task("events", 1), task("parse", 2, "events")];
  const [minutes, archive] = [task("minutes", 3, "parse"), task("archive", 4, "parse")];
  const [line, parsed] = ['["7"]', "[7]"].map((values) => storedRootsOf({ values }).rows);
  const send = (bolt, component, rows) =>
    bolt.sent({ command: "tuples", id: 1, origin: { component, stream: "default" }, parts: [rows] });
  events.emit({ stream: "default", rows: line });
  send(parse, "events", line);
  parse.emit({ stream: "default", rows: parsed, anchors: [1] });
  parse.ack([1, 1]);
  send(minutes, "parse", parsed);
  minutes.fail([1, 1], undefined, { reason: "late", times: [7] });
  audit.setAside({ source: "parse", stream: "default", rows: parsed, target: { bolt: "minutes", index: 0 } });
  t.strictSame(audit.open(), [{ source: "events", values: '["7"]', count: 1 }], "the other reader has not had it");
  send(archive, "parse", parsed);
  archive.ack([1, 1]);
  t.strictSame(audit.open(), []);
});
