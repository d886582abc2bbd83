import t from "tap";
import { Bolt, Session, WindowBolt } from "../src/index.ts";
import { testBolt } from "../src/testing/index.ts";
import { TimeReader } from "../src/time/time-reader.ts";
import { start, tuples } from "./host.ts";

const offer = { features: ["state", "event-time"] };
const watermark = (time, reset = undefined) => ({ command: "watermark", time, reset });
/** This bolt counts tuples whose only value is their time. Its `fold` throws for the time 13. */
const counter = (settings) => `${settings};
  eventTime(tuple) { return tuple.values[0]; }
  key() { return "a"; }
  start() { return 0; }
  fold(count, tuple) { if (tuple.values[0] === 13) throw new Error("unlucky"); return count + 1; }
  merge(earlier, later) { return earlier + later; }
  result({ start }, count) { this.emit([[start, count]]); }`;

t.test("times are read from text, in the given zone", async (t) => {
  const berlin = new TimeReader("Europe/Berlin");
  for (const [text, utc] of [
    ["2024-02-29", "2024-02-28T23:00Z"],
    [" 2024-07-01t12:30z ", "2024-07-01T12:30Z"],
    ["2024-07-01 12:30:05,25-0330", "2024-07-01T16:00:05.250Z"],
    ["2024-07-01T12:30:59.99999951+02", "2024-07-01T10:31Z"],
    ["2024-03-31T02:30", "2024-03-31T01:30Z"],
    ["2024-03-31T03:00", "2024-03-31T01:00Z"],
    ["2024-10-27T02:59:59", "2024-10-27T00:59:59Z"],
    ["2024-10-27T03:00", "2024-10-27T02:00Z"],
    ["0050-01-01T00:00+00:00", "0050-01-01T00:00Z"],
    ["-1.5", "1969-12-31T23:59:58.500Z"],
  ]) {
    t.equal(berlin.read(text, "It"), Date.parse(utc) / 1000, text);
  }
  t.equal(new TimeReader().read("1970-01-02T00:00:00.0000014", "It"), 86400.000001);
  t.equal(new TimeReader("America/St_Johns").read("1970-01-01", "It"), 3.5 * 3600);
  for (const bad of ["2023-02-29", "2023-13-01", "2023-01-01T24:00", "1/2/2023", "", "0x10", "1e3", null, true]) {
    t.throws(() => berlin.read(bad, "It"), new RegExp(`seconds, a Date, .*ISO 8601.* not '?${bad}`));
  }
});

t.test("late and future tuples are rejected together, and a reset lowers the watermark", async (t) => {
  const body = counter("window = new Tumbling(10); lateness = 5");
  const host = await start(t, "msgpack", "WindowBolt", body, { ...offer, timezone: "Europe/Berlin" });
  t.strictSame(host.reply.polybolt.features, offer.features);
  t.strictSame(host.prepared.sync.on_event_time, { windows: true, late_stream: false, lateness: 5 });
  t.equal((await host.ask(watermark(25))).sync.output_watermark, 20);
  const answer = await host.ask({ ...tuples([1, 2.5, "1970-01-01 01:01:40", 1.7e18, 3, 101]), max_time: 100 });
  t.strictSame(answer.fails, [
    { command: "fail", ids: [1, 2, 5, 1], reason: "late", times: [1, 2.5, 3] },
    { command: "fail", ids: [4, 1, 6, 1], reason: "future", times: [1.7e18, 101] },
  ]);
  t.strictSame([answer.acked, answer.logs, answer.sync.event_time], [[3], [], 95]);
  t.strictSame((await host.ask({ ...tuples([101], 7), max_time: 100 })).sync, { command: "sync" });
  t.equal((await host.ask(watermark(5))).sync.output_watermark, 20);
  t.equal((await host.ask(watermark(5, true))).sync.output_watermark, 0);
  t.match((await host.ask({ command: "checkpoint" })).messages[0].entries.join(), "Mswatermark,n5");
  const { acked, fails } = await host.ask(tuples([1, 13], 8));
  t.strictSame(acked, [8]);
  t.match(fails[0].error, /unlucky.*\nThe window from 10 to 20 \(1970-01-01T00:00:10Z\) of key "a" will lack .*\.$/s);
});

t.test("without the feature, a late tuple fails and the answers have no new keys", async (t) => {
  const host = await start(t, "json", "WindowBolt", counter("window = new Tumbling(10)"), { features: ["state"] });
  t.strictSame([host.prepared.sync, (await host.ask(watermark(25))).sync], Array(2).fill({ command: "sync" }));
  t.match((await host.ask(tuples([1]))).fails, [{ error: /time is 1, .*watermark is 25.*lateness.*lateStream/ }]);
});

t.test("sliding windows count their late emits, and name the windows that lack a tuple", async (t) => {
  const body = counter('window = new Sliding(30, 10); lateStream = "default"');
  const host = await start(t, "json", "WindowBolt", body, offer);
  t.match((await host.ask(tuples([13]))).fails[0].error, /\nThe windows from -10 to 40 /);
  await host.ask({ command: "restore" });
  t.equal((await host.ask(watermark(100))).sync.output_watermark, 80);
  t.match(await host.ask(tuples([1, 2, 100], 2)), { values: [1, 2], acked: [2, 3, 4], sync: { late: 2 } });
});

t.test("the output watermark of sessions stays at the earliest open one, also after a rollback", async (t) => {
  const host = await start(t, "json", "WindowBolt", counter("window = new Session(10)"), offer);
  const outputAt = async (time) => (await host.ask(watermark(time))).sync.output_watermark;
  t.equal(await outputAt(0), 0);
  await host.ask(tuples([5, 2, 30, 60]));
  await host.ask({ command: "checkpoint" });
  t.strictSame([await outputAt(1), await outputAt(14), await outputAt(35), await outputAt(99)], [1, 2, 30, 99]);
  await host.ask({ command: "restore" });
  t.equal(await outputAt(12), 2);
  t.match((await host.ask(tuples([13], 5))).fails[0].error, /\nThe session at 13 \(1970-01-01T00:00:13Z\) of key "a"/);
});

t.test("processMany gets a batch without its future tuples", async (t) => {
  const many = new (class extends Bolt {
    eventTime = (tuple) => tuple.get("time");
    onTimer = (_key, time) => this.emit([time]);
    processMany(batch) {
      this.emit([[batch.length, batch.column("time")]]);
      this.setTimer("k", { at: "1970-01-01T01:01" });
    }
  })();
  const bolt = await testBolt(many, { inputs: ["time"], outputs: ["seen"], maxTime: 10, timezone: "Europe/Paris" });
  await bolt.feed([11], [1], [12], [2]);
  await bolt.feed([13]);
  t.strictSame(bolt.emits, [{ stream: "default", values: [[2, [1, 2]]], anchors: [[1], [2]] }]);
  t.strictSame(bolt.acked, [[1], [2]]);
  t.strictSame(
    bolt.rejected,
    [11, 12, 13].map((time) => ({ values: [time], reason: "future", time })),
  );
  await bolt.finish();
  t.strictSame(bolt.emitted().at(-1), [60]);
});

t.test("a bolt's own process may ack a late tuple, and fails it by throwing", async (t) => {
  const wrapper = new (class extends WindowBolt {
    window = new Session(1);
    eventTime = (tuple) => tuple.get("time");
    start = () => 0;
    fold = () => 0;
    merge = () => 0;
    result() {}
    process(tuple) {
      super.process(tuple);
      if (tuple.get("time") === 2) throw new Error("afterwards");
      this.ack(tuple);
    }
  })();
  const bolt = await testBolt(wrapper, { inputs: ["time"] });
  await bolt.watermark(5);
  await bolt.feed([1], [2]);
  t.strictSame([bolt.rejected.map(({ time }) => time), bolt.acked, bolt.logs], [[1], [], []]);
  t.match(bolt.failed, [{ values: [2], error: /afterwards/ }]);
});
