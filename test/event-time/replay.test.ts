// A row that a bug has made a dead letter, and its replay into a window.
import { appendFileSync } from "node:fs";
import t from "tap";
import { deadLetters } from "../faults/outcomes.ts";
import { lines } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { fileSink } from "./window-bolts.ts";

const MENDED = { env: { MENDED: "1" } };

/** The second row fails until the bolt is mended. The third row closes the first window if `lastTime` is 60 or more. */
async function runWithBug(t, lastTime: number, hasLateStream: boolean) {
  const fields = ["time", "amount"];
  const folder = project(t, {
    "in.csv": lines(["time,amount", "10,1", "20,2.5", `${lastTime},1`]),
    "sum.py": `
      import os
      from polybolt import Tumbling, WindowBolt
      class Sum(WindowBolt):
          window = Tumbling(60)
          late_stream = ${hasLateStream ? '"late"' : "None"}
          def event_time(self, tup): return tup["time"]
          def start(self): return 0
          def fold(self, total, tup): return total + (float if "MENDED" in os.environ else int)(tup["amount"])
          def result(self, window, total): self.emit([window.start, total])
      Sum().run()`,
    "topology.yaml": {
      attempts: 1,
      spouts: { rows: { use: "file", with: { path: "in.csv", follow: true }, outputs: fields } },
      bolts: {
        sum: { run: "sum.py", inputs: [{ from: "rows" }], outputs: { default: ["start", "total"], late: fields } },
        sums: fileSink("sums.jsonl", "sum"),
        late: fileSink("late.jsonl", "sum", "late"),
      },
    },
  });
  const run = await folder.run(["--until-idle", "200ms"]);
  exited(t, run, 3);
  t.match(
    run.stderr,
    /The window from 0 to 60 .*will lack a tuple that is now a dead letter/,
    "the log names the window",
  );
  return { folder, replay: await folder.cli(["dead-letters", "replay", "topology.yaml"], MENDED).ended };
}

t.jobs = 2;

t.test("a replay into a closed window says why it cannot count, and the letter is kept", async (t) => {
  const { folder, replay } = await runWithBug(t, 70, false);
  t.match(replay, { code: 3, stderr: /its window has closed.*late_stream/ });
  t.match(await deadLetters(folder), [{ reason: "late", values: ["20", "2.5"] }]);
  t.strictSame(folder.rows("sums.jsonl"), [{ start: 0, total: 1 }]);
});

t.test("a replay into a closed window goes to the late stream", async (t) => {
  const { folder, replay } = await runWithBug(t, 70, true);
  exited(t, replay, 0);
  t.strictSame(folder.rows("late.jsonl"), [{ time: "20", amount: "2.5" }]);
  t.strictSame(folder.rows("sums.jsonl"), [{ start: 0, total: 1 }]);
  t.strictSame(await deadLetters(folder), []);
});

t.test("a replay into an open window is counted", async (t) => {
  const { folder, replay } = await runWithBug(t, 30, false);
  exited(t, replay, 0);
  appendFileSync(folder.path("in.csv"), "70,1\n");
  await folder.run(["--until-idle", "200ms"], MENDED);
  t.strictSame(folder.rows("sums.jsonl"), [{ start: 0, total: 4.5 }]);
});
