import t from "tap";
import { Sliding, WindowBolt } from "../src/index.ts";
import { testBolt } from "../src/testing/index.ts";
import { start, tuples } from "./host.ts";

class Bag {
  times = [];
}

/** This bolt lists the times in each window. Its hooks change their arguments, and `fold` throws for the key "bad". */
class Lister extends WindowBolt {
  stateClasses = [Bag];
  folds = 0;
  eventTime = (tuple) => tuple.get("time");
  key = (tuple) => tuple.get("key").replace("bad", "a");
  start = () => new Bag();
  fold(bag, tuple) {
    this.folds++;
    bag.times.push(tuple.get("time"));
    if (tuple.get("key") === "bad") throw new Error("bad");
    return bag;
  }
  result({ key, start, final }, bag) {
    this.emit([[key, start, final, final ? bag.times.splice(0) : bag.times]]);
  }
}

function merge(earlier, later) {
  earlier.times.push(...later.times.splice(0));
  return earlier;
}

const prepare = (bolt) => testBolt(bolt, { inputs: ["key", "time"], outputs: ["result"] });

t.test("a tuple is folded once, and slices are merged in order of time", async (t) => {
  const lister = Object.assign(new Lister(), { window: new Sliding(600, 4), merge });
  const bolt = await prepare(lister);
  await bolt.feed(["a", 9], ["a", 1], ["a", 5]);
  await bolt.finish();
  t.strictSame([lister.folds, bolt.emits.length, bolt.logs], [3, 152, []]);
  t.strictSame(bolt.emitted()[100], [["a", -196, true, [1, 5, 9]]]);
});

t.test("results are the same as without merge", async (t) => {
  let seed = 1;
  const random = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  for (const [length, every, early] of [
    [6, 2],
    [7, 3],
    [6, 2, 2],
    [10, 4, 3],
  ]) {
    const settings = { window: new Sliding(length, every), early };
    const bolts = await Promise.all(
      [{}, { merge }].map((more) => prepare(Object.assign(new Lister(), settings, more))),
    );
    for (let now = 0; now < 120; now++) {
      const [choice, tuple] = [random(6), [["a", "a", "b", "bad"][random(4)], now / 2 + random(12) - 12]];
      for (const bolt of bolts) {
        if (choice === 0) await bolt.watermark(now / 2 - 12);
        else if (choice === 1) await bolt.advance(1);
        else await bolt.feed(tuple);
      }
    }
    for (const bolt of bolts) await bolt.finish();
    const [plain, sliced] = bolts.map((bolt) => ({
      results: bolt
        .emitted()
        .map(([[key, start, final, times]]) => `${key} ${start} ${final} ${times.sort()}`)
        .sort(),
      rejected: bolt.rejected,
    }));
    t.ok(plain.results.length > 20);
    t.strictSame(sliced, plain);
  }
});

const counter = `window = new Sliding(20, 10);
  eventTime(tuple) { return tuple.values[0]; }
  start() { return 0; }
  fold(count) { return count + 1; }
  result({ start }, count) { this.emit([[start, count]]); }`;
const merging = `${counter} merge(earlier, later) { return earlier + later; }`;
const offer = { features: ["state", "event-time"] };
const checkpoint = async (host) => (await host.ask({ command: "checkpoint" })).messages.flatMap((m) => m.entries ?? []);

t.test("windows saved without merge resume with it, and saved slices need it", async (t) => {
  const plain = await start(t, "json", "WindowBolt", counter, offer);
  await plain.ask(tuples([1, 11]));
  const windows = await checkpoint(plain);
  const sliced = await start(t, "json", "WindowBolt", merging, offer, windows);
  await sliced.ask(tuples([12, 25]));
  const entries = [...windows, ...(await checkpoint(sliced))];
  const refused = await start(t, "json", "WindowBolt", counter, offer, entries);
  t.match(refused.prepared.sync.error, /slices.*"subject" does not define merge/);
  const resumed = await start(t, "json", "WindowBolt", merging, offer, entries);
  t.strictSame((await resumed.ask({ command: "watermark", time: 40 })).values, [
    [-10, 1],
    [0, 3],
    [10, 3],
    [20, 1],
  ]);
  const all = [...entries, ...(await checkpoint(resumed))];
  const stored = new Map(all.flatMap((key, i) => (i % 2 ? [] : [[key, all[i + 1]]])));
  t.strictSame(
    [...stored].filter(([key, value]) => value !== null && key[0] !== "M"),
    [],
  );
});

t.test("a window that opens again after a reset does not count a tuple twice", async (t) => {
  const host = await start(t, "json", "WindowBolt", merging, offer);
  await host.ask(tuples([11]));
  await host.ask({ command: "watermark", time: 20 });
  await host.ask({ command: "watermark", time: 0, reset: true });
  await host.ask(tuples([12], 2));
  t.strictSame((await host.ask({ command: "finish" })).values, [
    [0, 1],
    [10, 2],
  ]);
});
