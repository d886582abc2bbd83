import t from "tap";
import { Bolt, Session, Sliding, Tumbling, WindowBolt } from "../src/index.ts";
import { testBolt } from "../src/testing/index.ts";

const eventTime = (tuple) => tuple.get("time");
const inputs = ["key", "time"];

/** This bolt emits each result as `[key, start, end, final, the times of the tuples]`. */
function windowed(window, settings = {}) {
  const bolt = new (class extends WindowBolt {
    key = (tuple) => tuple.get("key");
    start = () => [];
    fold = (times, tuple) => [...times, tuple.get("time")];
    merge = (earlier, later) => [...earlier, ...later];
    async result({ key, start, end, final }, times) {
      this.emit([key, start, end, final, times]);
    }
  })();
  const outputs = { default: ["key", "start", "end", "final", "times"], late: inputs };
  return testBolt(Object.assign(bolt, { window }, settings), { inputs, outputs });
}
const at = (...times) => times.map((time) => ["k", time]);

class Alarm extends Bolt {
  process(tuple) {
    const [key, after] = [tuple.get("key"), tuple.get("time")];
    if (after === null) this.cancelTimer(key);
    else this.setTimer(key, { after });
    if (after === 0) throw new Error("undone");
  }
  onTimer(key, time) {
    this.emit([key, time]);
  }
}

t.test("wall-clock timers move, cancel, roll back, and fire in order", async (t) => {
  const bolt = await testBolt(new Alarm(), { inputs, outputs: inputs, now: 100 });
  await bolt.feed(["a", 1], [["b", 1], 2], ["a", 3], ["c", 1], ["c", null], ["a", 0], ["d", 9]);
  await bolt.advance(3);
  await bolt.finish();
  t.strictSame(bolt.emitted().flat(), [["b", 1], 102, "a", 103, "d", 109]);
});

t.test("a timer that is moved again and again fires once", async (t) => {
  const bolt = await testBolt(new Alarm(), { inputs, outputs: inputs });
  await bolt.feed(["other", 5000], ...at(...Array.from({ length: 1100 }, (_, i) => i + 1)));
  await bolt.advance(5000);
  t.strictSame(bolt.emitted().flat(), ["k", 1100, "other", 5000]);
});

t.test("event-time timers fire at the watermark, and a repeating one lets the input end", async (t) => {
  const repeating = new (class extends Alarm {
    eventTime = eventTime;
    onTimer(key, time) {
      super.onTimer(key, time);
      this.setTimer(key, { after: 10 });
    }
  })();
  const bolt = await testBolt(repeating, { inputs, outputs: inputs });
  await bolt.feed(["k", 1]);
  await bolt.watermark(12);
  t.strictSame(bolt.emitted(), at(2, 12));
  await bolt.finish();
  t.strictSame([bolt.emitted().slice(2, 4), bolt.emits.length], [at(22, 32), 2 + 100]);
  t.match(bolt.logs, [{ message: /stop after/ }]);
});

t.test("in processMany, after counts from the highest time of the batch", async (t) => {
  const many = Object.assign(new Alarm(), { eventTime, process: undefined });
  many.processMany = () => many.setTimer("k", { after: 1 });
  const bolt = await testBolt(many, { inputs, outputs: inputs });
  await bolt.feed(...at(5, 9, 7));
  await bolt.finish();
  t.strictSame(bolt.emitted(), at(10));
});

t.test("a tuple joins the last session if the wall clock was set back", async (t) => {
  const bolt = await windowed(new Session(10), { merge: undefined });
  await bolt.feed(...at(1));
  await bolt.advance(-60);
  await bolt.feed(...at(2));
  await bolt.finish();
  t.strictSame(bolt.emitted(), [["k", 0, 10, true, [1, 2]]]);
});

t.test("sliding windows do not drift, and a late tuple is rejected", async (t) => {
  const bolt = await windowed(new Sliding(0.2, 0.1), { eventTime });
  await bolt.feed(...at(0.3, 0.25));
  await bolt.watermark(0.3);
  await bolt.feed(...at(0.29));
  await bolt.finish();
  t.strictSame(bolt.emitted(), [
    ["k", 0.1, 0.3, true, [0.25]],
    ["k", 0.2, 0.4, true, [0.25, 0.3]],
    ["k", 0.3, 0.5, true, [0.3]],
  ]);
  t.strictSame([bolt.rejected, bolt.failed], [[{ values: ["k", 0.29], reason: "late", time: 0.29 }], []]);
});

t.test("sessions merge, and late tuples go to their stream", async (t) => {
  const bolt = await windowed(new Session(10), { eventTime, lateStream: "late" });
  await bolt.feed(...at(25, 0, 15, 8));
  await bolt.watermark(25);
  await bolt.feed(...at(24));
  await bolt.finish();
  t.strictSame(bolt.emitted(), [
    ["k", 0, 25, true, [0, 15, 8]],
    ["k", 25, 35, true, [25]],
  ]);
  t.strictSame(bolt.emitted("late"), at(24));
});

t.test("count windows close in the call that fills them, or at the end", async (t) => {
  const bolt = await windowed(new Sliding({ count: 3, every: 2 }));
  await bolt.feed(...at(0, 1, 2, 3));
  await bolt.finish();
  t.strictSame(bolt.emits, [
    { stream: "default", values: ["k", 0, 3, true, [0, 1, 2]], anchors: at(2) },
    { stream: "default", values: ["k", 2, 5, true, [2, 3]], anchors: null },
  ]);
});

t.test("a changed window gives early results", async (t) => {
  const bolt = await windowed(new Tumbling(10), { early: 2 });
  await bolt.feed(...at(1, 2));
  for (const seconds of [1, 1, 3, 5]) await bolt.advance(seconds);
  t.strictSame(bolt.emitted(), [
    ["k", 0, 10, false, [1, 2]],
    ["k", 0, 10, true, [1, 2]],
  ]);
});

t.test("a window whose result throws is still open", async (t) => {
  let failures = 1;
  const bolt = await windowed(new Tumbling(10), {
    eventTime,
    result(_window, times) {
      this.emit(["k", times], { stream: "late" });
      if (failures-- > 0) throw new Error("not yet");
    },
  });
  await bolt.feed(...at(1));
  await t.rejects(bolt.watermark(10), /not yet/);
  await bolt.watermark(10);
  t.strictSame(bolt.emitted("late"), at([1]));
});

t.test("mistakes in the settings are named at the start", async (t) => {
  await t.rejects(windowed(undefined), /must set window/);
  await t.rejects(windowed(new Session(1), { eventTime, merge: undefined }), /must define merge/);
  await t.rejects(windowed(new Session(1), { lateStream: "typo" }), /"typo". Declare/);
  await t.rejects(windowed(new Session(1), { fold: undefined }), /must define fold/);
  t.throws(() => new Tumbling("5s"), /number of seconds/);
  t.throws(() => new Tumbling({ count: 0 }), /above 0/);
});
