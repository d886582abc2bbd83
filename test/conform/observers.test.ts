import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Packr } from "msgpackr";
import t from "tap";
import { strictObserver } from "../../src/subprocess/inspect/strict.ts";
import { transcriptObserver } from "../../src/subprocess/inspect/transcript.ts";

const classic = (message) => Buffer.from(`${JSON.stringify(message)}\nend\n`);
const line = (message) => Buffer.from(`${JSON.stringify(message)}\n`);
const packr = new Packr({ useRecords: false });
const packed = (message) => Buffer.from(packr.pack(message));
const framed = (message) => Buffer.concat([Buffer.of(0xc1, 0, 0, 0, packed(message).length), packed(message)]);

const HANDSHAKE = { conf: {}, pidDir: "/tmp", context: { "stream->outputfields": { default: ["word"] } } };
const TUPLE = { id: "7", comp: "a", stream: "default", task: 1, tuple: ["x"] };
const TUPLES = { command: "tuples", id: 1, comp: "a", stream: "default", task: 1, count: 2, values: ["x", "y"] };

function startBatch(observer, codec, role = "bolt", features = []) {
  observer.toChild(classic({ ...HANDSHAKE, polybolt: { versions: [1], codecs: [codec], role, features } }));
  observer.fromChild(classic({ pid: 1, polybolt: { version: 1, codec, role, features } }));
}

function strict(options = {}) {
  const messages = [];
  const observer = strictObserver({ role: "bolt", onViolation: (message) => messages.push(message), ...options });
  return { observer, messages, rules: () => messages.map((message) => /rule (\w+)/.exec(message)[1]) };
}

t.test("strict: a good conversation draws nothing, even a byte at a time from a reused buffer", async (t) => {
  const { observer, messages } = strict();
  startBatch(observer, "msgpack");
  observer.toChild(Buffer.concat([framed({ command: "prepare" }), framed(TUPLES)]));
  const answers = [
    { command: "sync" },
    { command: "emit", count: 2, values: ["a", "b"], anchors: [[1, 2]], counts: [2] },
    { command: "ack", ids: [1, 2] },
    { command: "sync" },
  ];
  const reused = Buffer.alloc(1);
  for (const byte of Buffer.concat(answers.map(framed))) observer.fromChild(reused.fill(byte));
  t.strictSame(messages, []);
  observer.fromChild(framed({ command: "sync" }));
  t.match(messages, [
    /^the child sent \{"command":"sync"\}: .*\nThat breaks rule B1 of protocol\/batch.md: A child MUST/,
  ]);
});

t.test("strict: it reads on after a violation, and reports each rule once", async (t) => {
  const { observer, messages, rules } = strict();
  startBatch(observer, "json");
  observer.toChild(Buffer.concat([line({ command: "prepare" }), line(TUPLES)]));
  observer.fromChild(Buffer.from('\u009b2Jstray{"command":"ack","ids":[1,1]}\nmore\n{"command":\n'));
  observer.fromChild(line({ command: "ack", ids: [1, 1e15] }));
  observer.fromChild(line({ command: "ack", ids: [1] }));
  observer.fromChild(line({ command: "emit", count: 1, values: ["a"], anchors: [2], stream: "constructor" }));
  t.strictSame(rules(), ["B8", "B4", "C21", "B14", "C13"]);
  t.match(messages[0], "\\x9b2Jstray");
});

t.test("strict: the host is held to its rules too", async (t) => {
  const { observer, messages, rules } = strict();
  startBatch(observer, "json");
  for (const command of ["heartbeat", "prepare", "flush", "tick"]) observer.toChild(line({ command }));
  t.strictSame(rules(), ["B9", "N7", "B3"]);
  t.match(messages[0], /^the host sent /);
});

t.test("strict: it tells a broken SHOULD from a broken MUST", async (t) => {
  const strengths = [];
  const { observer } = strict({ onViolation: (_, strength) => strengths.push(strength) });
  startBatch(observer, "json");
  observer.fromChild(Buffer.concat([Buffer.from("stray\n"), line({ command: "sync" })]));
  t.strictSame(strengths, ["SHOULD", "MUST"]);
});

const NOTICE = { command: "state" };
const CHANGES = { command: "state", entries: ["a", "1"] };
const SYNC = { command: "sync" };
const STATE_TALKS = [
  // The role, the host's requests, the child's messages, and the rules that they break.
  ["bolt", ["restore", "prepare", "checkpoint"], [SYNC, NOTICE, SYNC, { ...CHANGES, more: true }, CHANGES, SYNC], []],
  ["bolt", ["prepare"], [NOTICE, CHANGES], ["S7"]],
  ["bolt", ["prepare"], [NOTICE, NOTICE], ["S5"]],
  ["bolt", ["prepare"], [{ ...SYNC, stateful: true }], ["S5"]],
  ["bolt", ["checkpoint"], [NOTICE, { ...CHANGES, more: true }, SYNC], ["B9", "S6"]],
  ["spout", ["prepare"], [CHANGES], ["S5"]],
  ["spout", ["prepare"], [NOTICE, { ...CHANGES, entries: [null, "1"] }], ["S6"]],
  ["spout", ["prepare"], [NOTICE, { ...CHANGES, entries: ["a", "\ud800"] }], ["S6"]],
  ["spout", ["prepare"], [NOTICE, { command: "emit", count: 1, values: ["a"] }, { command: "waiting" }], ["S11"]],
  ["spout", ["prepare", "restore"], [], ["S2"]],
];

t.test("strict: the state level", async (t) => {
  for (const [role, requests, messages, broken] of STATE_TALKS) {
    const { observer, rules } = strict({ role });
    startBatch(observer, "json", role, ["state"]);
    for (const command of requests) observer.toChild(line({ command, entries: [] }));
    for (const message of messages) observer.fromChild(line(message));
    t.strictSame(rules(), broken, JSON.stringify(messages));
  }
});

const ON_EVENT_TIME = { ...SYNC, on_event_time: { windows: true, late_stream: false, lateness: 0 } };
const LIMITED = { ...TUPLES, max_time: 100 };
const REJECTION = { command: "fail", ids: [1, 2], reason: "future", times: [101, 1.7e18] };
const WATERMARK = { command: "watermark", time: 5, reset: true };
const EVENT_TIME_TALKS = [
  // The host's request after `prepare`, the child's messages from the answer to `prepare` on, and the rules that they break.
  [LIMITED, [ON_EVENT_TIME, REJECTION, SYNC], []],
  [LIMITED, [ON_EVENT_TIME, { ...SYNC, event_time: 100, late: 2 }], []],
  [WATERMARK, [ON_EVENT_TIME, { ...SYNC, output_watermark: 0 }], []],
  [WATERMARK, [ON_EVENT_TIME, { ...SYNC, error: "Traceback" }], []],
  [WATERMARK, [ON_EVENT_TIME, SYNC], ["E10"]],
  [LIMITED, [SYNC, ON_EVENT_TIME], ["E2"]],
  [LIMITED, [SYNC, { ...SYNC, event_time: 5 }], ["E2"]],
  [LIMITED, [ON_EVENT_TIME, { ...SYNC, event_time: 101 }], ["E5"]],
  [TUPLES, [ON_EVENT_TIME, REJECTION], ["E5"]],
  [LIMITED, [ON_EVENT_TIME, { ...REJECTION, times: [101] }], ["E7"]],
  [LIMITED, [ON_EVENT_TIME, { ...REJECTION, error: "late" }], ["E7"]],
  [LIMITED, [ON_EVENT_TIME, SYNC, REJECTION], ["E7"]],
  [LIMITED, [ON_EVENT_TIME, { ...REJECTION, times: undefined }], ["B14"]],
  [LIMITED, [ON_EVENT_TIME, { ...SYNC, late: 3 }], ["E9"]],
  [LIMITED, [], ["E19"], ["state"]],
];

t.test("strict: the event-time level", async (t) => {
  for (const [request, messages, broken, features = ["state", "event-time"]] of EVENT_TIME_TALKS) {
    const { observer, rules } = strict();
    startBatch(observer, "json", "bolt", features);
    for (const message of [{ command: "prepare" }, request]) observer.toChild(line(message));
    for (const message of messages) observer.fromChild(line(message));
    t.strictSame(rules(), broken, JSON.stringify(messages));
  }
});

t.test("strict: neither end may speak of state unless both listed it", async (t) => {
  const { observer, rules } = strict();
  startBatch(observer, "json");
  for (const command of ["prepare", "checkpoint"]) observer.toChild(line({ command }));
  observer.fromChild(line(NOTICE));
  t.strictSame(rules(), ["S2", "B14"]);
});

for (const [serializer, frame] of Object.entries({ json: classic, msgpack: packed })) {
  t.test(`strict: the classic protocol under ${serializer}`, async (t) => {
    const { observer, rules } = strict({ serializer });
    observer.toChild(frame(HANDSHAKE));
    observer.fromChild(frame({ pid: 1 }));
    observer.toChild(frame(TUPLE));
    observer.fromChild(frame({ command: "emit", tuple: ["a"], anchors: "7", stream: null, task: 0 }));
    observer.toChild(frame([3]));
    observer.fromChild(frame({ command: "ack", id: "7" }));
    t.strictSame(rules(), []);
    observer.toChild(frame([3]));
    observer.fromChild(frame({ command: "fail", id: "7" }));
    t.strictSame(rules(), ["C15", "C21"]);
  });
}

t.test("strict: text before the handshake's reply does not end the checking", async (t) => {
  const { observer, rules } = strict();
  observer.toChild(classic(HANDSHAKE));
  observer.fromChild(
    Buffer.concat([Buffer.from("loading\n"), classic({ pid: 1 }), classic({ command: "ack", id: "7" })]),
  );
  t.strictSame(rules(), ["C2", "C21"]);
});

t.test("strict: past a million held inputs it stops remembering them, and blames nobody", async (t) => {
  const { observer, messages } = strict();
  startBatch(observer, "json");
  observer.toChild(Buffer.concat([line({ command: "prepare" }), line({ ...TUPLES, count: 1_000_001, values: [] })]));
  observer.fromChild(line({ command: "ack", ids: [1, 1, 1, 1] }));
  t.strictSame(messages, []);
});

function scratch(t) {
  const dir = mkdtempSync(join(tmpdir(), "transcript-"));
  t.teardown(() => rmSync(dir, { recursive: true }));
  return dir;
}

const records = (file) => readFileSync(file, "utf8").trimEnd().split("\n").map(JSON.parse);

t.test("transcript: each frame is on disk at once, with its exact bytes", async (t) => {
  const dir = join(scratch(t), "wire");
  const observer = transcriptObserver({ dir, label: "split[0]" });
  const file = join(dir, "split-0.1.ndjson");
  const sent = Buffer.concat([Buffer.from("stray\n"), framed({ command: "sync" }), Buffer.of(0xc1, 0)]);
  startBatch(observer, "msgpack");
  observer.fromChild(sent);
  t.match(records(file), [
    { format: "polybolt-transcript", version: 1, label: "split[0]" },
    { from: "host", kind: "message", ms: Number, text: /^\{"conf".*\nend\n$/ },
    { from: "child", kind: "message" },
    { from: "child", kind: "stray", text: "stray\n" },
    { from: "child", kind: "message", shown: '{"command":"sync"}' },
  ]);
  observer.ended();
  const pieces = records(file).slice(3);
  t.same(Buffer.concat(pieces.map(({ text, base64 }) => Buffer.from(text ?? base64, text ? "utf8" : "base64"))), sent);
  t.equal(statSync(file).mode & 0o777, 0o600);
  t.equal(statSync(dir).mode & 0o777, 0o700);
});

t.test("transcript: a restart gets a new file, inside the folder whatever the label", async (t) => {
  const dir = scratch(t);
  for (const label of ["a", "a", "../a"]) transcriptObserver({ dir, label }).ended();
  t.strictSame(readdirSync(dir).sort(), ["_a.1.ndjson", "a.1.ndjson", "a.2.ndjson"]);
});

t.test("transcript: it stops at its limit, and says so", async (t) => {
  const dir = scratch(t);
  const stops = [];
  const observer = transcriptObserver({ dir, label: "a", maxBytes: 1000, onStop: (message) => stops.push(message) });
  observer.toChild(Buffer.concat(Array(50).fill(classic(TUPLE))));
  observer.ended();
  t.match(stops, { length: 1, 0: /limit of 1000 bytes/ });
  t.strictSame(records(join(dir, "a.1.ndjson")).at(-1), { truncated: true });
  t.ok(statSync(join(dir, "a.1.ndjson")).size < 1100);
});

t.test("transcript: a folder that cannot be made is the user's to mend", async (t) => {
  const dir = join(scratch(t), "file");
  writeFileSync(dir, "");
  t.throws(() => transcriptObserver({ dir, label: "a" }), { name: "UserError", message: /Cannot write a transcript/ });
});
