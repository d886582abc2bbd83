import { unpack } from "msgpackr";
import t from "tap";
import { Float } from "../../src/values/float.ts";
import { Conversation, frame } from "./conversation.ts";

t.test("the handshake holds Storm's context, the settings and the offer", async (t) => {
  const inputs = [{ from: "source", stream: "default", grouping: { type: "global" } }];
  const text = String(new Conversation("classic json", "bolt", { inputs, tickMs: 250 }).written());
  t.strictSame(JSON.parse(text.replace(/\nend\n$/, "")), {
    conf: {
      "topology.name": "test",
      "topology.subprocess.timeout.secs": 30,
      "topology.message.timeout.secs": 30,
      "topology.tick.tuple.freq.secs": 0.25,
      "topology.max.spout.pending": null,
    },
    pidDir: "/pids",
    context: {
      taskid: 2,
      componentid: "worker",
      "task->component": { 1: "source", 2: "worker" },
      streams: ["default"],
      "stream->outputfields": { default: ["word", "n"] },
      "stream->target->grouping": {},
      "source->stream->grouping": { source: { default: { type: "FIELDS", fields: [] } } },
      "source->stream->fields": { source: { default: ["word", "n"] } },
    },
    polybolt: {
      versions: [1],
      codecs: ["msgpack", "json"],
      role: "bolt",
      features: ["state", "event-time"],
      timezone: "UTC",
    },
  });
});

t.test("config values stay exact, and msgpack gets no offer", async (t) => {
  const overrides = { config: { big: 2n ** 63n - 1n, millis: 1_700_000_000_000, float: 1e20 }, maxPending: 5 };
  const json = String(new Conversation("classic json", "spout", overrides).written());
  t.match(json, '"big":9223372036854775807,"millis":1700000000000,"float":100000000000000000000.0');
  t.match(json, '"stream->target->grouping":{"default":{"worker":{"type":"SHUFFLE"}}}');
  const { conf, polybolt } = unpack(new Conversation("classic msgpack", "spout", overrides).written());
  t.strictSame([conf.big, conf.millis, conf.float], [2n ** 63n - 1n, 1_700_000_000_000n, 1e20]);
  t.strictSame([conf["topology.max.spout.pending"], polybolt], [5, undefined]);
});

t.test("a whole float in config is a float in msgpack too", async (t) => {
  const written = new Conversation("classic msgpack", "spout", { config: { rate: new Float(1) } }).written();
  t.match(written.toString("hex"), `${Buffer.from("rate").toString("hex")}cb3ff0000000000000`);
});

t.test("a reply that a restart cannot mend is fatal", async (t) => {
  const reply = (change) =>
    frame("classic json", { pid: 1, polybolt: { version: 1, codec: "json", role: "bolt", ...change } });
  const cases = [
    ["batch json", reply({ role: "spout" }), "is a spout, but is listed under `bolts:`"],
    ["batch json", reply({ version: 2 }), "version of the batch protocol that was not offered (1)"],
    ["batch json", reply({ codec: "cbor" }), "codec that was not offered (msgpack, json)"],
    ["classic json", frame("classic msgpack", { pid: 1 }), "add `serializer: msgpack`"],
    ["classic msgpack", frame("classic json", { pid: 1 }), "remove `serializer: msgpack`"],
    ["batch json", Buffer.concat([reply(), frame("batch msgpack", { command: "sync" })]), "but speaks msgpack"],
    [
      "batch json",
      Buffer.concat([reply({ codec: "msgpack" }), frame("batch json", { command: "sync" })]),
      "speaks JSON",
    ],
  ];
  for (const [dialect, bytes, message] of cases) {
    t.throws(() => new Conversation(dialect).connection.push(bytes), { fatal: true, message }, message);
  }
});

t.test("a log may come before the pid, but an emit may not", async (t) => {
  const child = new Conversation("classic json");
  child.say({ command: "log", msg: "loading" });
  t.strictSame(child.logged, ["info loading"]);
  t.throws(() => child.say({ command: "emit", tuple: [] }), /`emit` before it answered the handshake/);
});

t.test("a child that lacks the chosen msgpack stays on batch, with a warning", async (t) => {
  t.match(String(new Conversation("batch json", "bolt", { codec: "json" }).written()), '"codecs":["json"]');
  t.match(new Conversation("batch json", "bolt", { codec: "msgpack" }).started().logged, [/^warn speaks json, not/]);
});
