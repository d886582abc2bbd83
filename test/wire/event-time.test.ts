import { unpack } from "msgpackr";
import t from "tap";
import { Conversation, frame } from "./conversation.ts";
import { tuples } from "./support.ts";

const ON_EVENT_TIME = { windows: true, late_stream: false, lateness: 0.5 };

for (const codec of ["json", "msgpack"]) {
  const read = (child) => (codec === "json" ? JSON.parse(child.written()) : unpack(child.written().subarray(5)));

  function started(features = ["state", "event-time"], settings = ON_EVENT_TIME) {
    const child = new Conversation(`batch ${codec}`);
    child.connection.push(frame("classic json", { pid: 1, polybolt: { version: 1, codec, role: "bolt", features } }));
    child.say({ command: "sync", on_event_time: settings });
    child.written();
    return child;
  }

  t.test(`${codec}: the keys of event-time pass in both directions`, async (t) => {
    const child = started();
    t.strictSame(child.named("ready")[0][0].eventTime, { windows: true, lateStream: false, lateness: 0.5 });
    child.connection.send({ ...tuples(1, ["a", "b", "c", "d"]), maxTime: 1700003600.25 });
    t.equal(read(child).max_time, 1700003600.25);
    child.connection.send({ command: "watermark", time: 5, reset: true });
    t.strictSame(read(child), { command: "watermark", time: 5, reset: true });
    child.connection.send({ command: "watermark", time: 6, reset: undefined });
    t.strictSame(read(child), { command: "watermark", time: 6 });

    const nanoseconds = codec === "json" ? 1.7e18 : 1_700_000_000_000_000_000n;
    child.say(
      { command: "fail", ids: [1, 2, 4, 1], reason: "future", times: [nanoseconds, 1.7e12, 1800000000.5] },
      { command: "sync", late: 1 },
      { command: "sync", output_watermark: -60 },
    );
    const rejection = { reason: "future", times: [1.7e18, 1.7e12, 1800000000.5] };
    t.strictSame(child.named("fail"), [[[1, 2, 4, 1], rejection]]);
    t.match(child.named("answered"), [[{ late: 1 }], [{ outputWatermark: -60 }]]);
  });

  t.test(`${codec}: without the feature, its keys are neither written nor read`, async (t) => {
    const child = started(["state"]);
    t.equal(child.named("ready")[0][0].eventTime, undefined);
    child.connection.send({ ...tuples(1, ["a"]), maxTime: 9 });
    t.notOk("max_time" in read(child));
    child.connection.send({ command: "watermark", time: 5, reset: true });
    t.strictSame(read(child), { command: "watermark", time: 5 });
    child.say({ command: "fail", ids: [1, 1], error: "no", reason: "its own" }, { command: "sync", late: "yes" });
    t.strictSame([child.named("fail"), child.killedFor], [[[[1, 1], "no"]], undefined]);
  });

  t.test(`${codec}: a wrong key of event-time ends the task`, async (t) => {
    const fail = { command: "fail", ids: [1, 2], reason: "late" };
    for (const [message, cause] of [
      [fail, /no `times`/],
      [{ ...fail, times: [1] }, /1 `times` for 2 `ids`/],
      [{ ...fail, times: [1, "2"] }, /`times` is not a list of finite numbers/],
      [{ ...fail, times: [1, 2], reason: "early" }, /`reason` is not late or future/],
      [{ command: "sync", late: -1 }, /`late` is not an integer of 0 or more/],
      [{ command: "sync", output_watermark: "5" }, /`output_watermark` is not a finite number/],
    ]) {
      const child = started();
      child.connection.send(tuples(1, ["a", "b"]));
      t.throws(() => child.say(message), cause);
    }
    t.throws(() => started(undefined, { windows: true }), /`on_event_time` is not a map with/);
  });
}
