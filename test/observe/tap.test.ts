import t from "tap";
import { RowSample } from "../../src/host/monitor/row-sample.ts";
import { SamplingTap } from "../../src/host/monitor/tap.ts";
import { plainRow } from "../../src/values/decode.ts";
import { encodeRows } from "../../src/values/encode.ts";
import { print, pythonSpout, range } from "../support/components.ts";
import { project } from "../support/project.ts";
import { command } from "./support.ts";

const batchOf = (values) =>
  encodeRows(
    values.map((value) => [value]),
    "msgpack",
  );

/** A seeded generator of numbers from 0 to 1. */
function seeded(seed = 12345) {
  return () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
}

function sampleOf(sample, batches) {
  for (const batch of batches) sample.add(batch);
  return sample.take().parts.flatMap((rows) => range(rows.count).map((row) => plainRow(rows, row)[0]));
}

t.test("every row has the same chance, whatever its place in its batch and the batch's size", async (t) => {
  let next = 0;
  const batches = [1, 1, 60, 1, 7, 129, 1].map((size) => batchOf(range(size).map(() => next++)));
  const sample = new RowSample({ rows: 20, bytes: Infinity }, seeded());
  const samples = range(3000).map(() => sampleOf(sample, batches));
  t.ok(samples.every((rows) => rows.length === 20 && rows.every((row, at) => at === 0 || rows[at - 1] < row)));
  const times = range(200).map(() => 0);
  for (const row of samples.flat()) times[row]++;
  // Each row is expected 300 times, with a standard deviation of 16.
  t.strictSame(
    times.filter((count) => Math.abs(count - 300) > 65),
    [],
  );
});

t.test("a stream within the limits is passed on whole, with its retries", async (t) => {
  const batch = batchOf([1, 2, 3]);
  t.strictSame(sampleOf(new RowSample({ rows: 6, bytes: 1000 }), [batch, batch]), [1, 2, 3, 1, 2, 3]);
});

t.test("large rows are limited by their bytes, but one is always shown", async (t) => {
  const batch = batchOf(range(50).map(() => "x".repeat(1000)));
  t.equal(sampleOf(new RowSample({ rows: 20, bytes: 5500 }), [batch]).length, 5);
  t.equal(sampleOf(new RowSample({ rows: 20, bytes: 10 }), [batch]).length, 1);
});

t.test("a tap counts what it skips, and passes nothing to a full reader", async (t) => {
  for (const [isFull, expected] of [
    [false, { writes: [['{"n":"a"}\n{"n":"a"}\n', 3]], skipped: 3 }],
    [true, { writes: [], skipped: 5 }],
  ] as const) {
    const writes = [];
    const tap = new SamplingTap(["n"], 2, { write: (...args) => writes.push(args), isFull: () => isFull });
    tap.add(batchOf([..."aaaaa"]));
    tap.close();
    t.strictSame({ writes, skipped: tap.skipped }, expected);
  }
});

t.test("polybolt tap shows a kind of tuple that leads each batch at its real share", async (t) => {
  const folder = project(t, {
    "topology.yaml": { spouts: { events: { run: "events.py", outputs: ["kind"] } }, bolts: { print: print("events") } },
    "events.py": pythonSpout(`
      def next_tuple(self):
          time.sleep(0.02)
          for n in range(100):
              self.emit(["rare" if n < 20 else "common"])
    `),
  });
  const run = folder.start();
  await run.until(() => run.stdout);
  const { rows } = await command(folder, "tap", "events", "--rate", "300", "--count", "600");
  const rare = rows.filter(({ kind }) => kind === "rare").length;
  // 120 are expected, with a standard deviation of 10.
  t.ok(rare > 60 && rare < 180, `${rare} of ${rows.length} are rare`);
});
