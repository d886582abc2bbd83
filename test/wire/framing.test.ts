import assert from "node:assert/strict";
import fc from "fast-check";
import t from "tap";
import { MAX_FRAME_BYTES } from "../../src/subprocess/wire/frames/framing.ts";
import { Conversation, DIALECTS, frame } from "./conversation.ts";
import { tuples } from "./support.ts";

const STRAY = [
  "a line\n",
  "a fragment",
  "ちa café 日本語 🎉",
  "{'a': 1, 'command': 'x'}\n",
  '{"a": [1, {"b": 2}], "values": [1]}\n',
  '{"glued": true}',
  '[{"command": "ls"}]\n',
  '{"cut": "off\n',
  "[1, 2]\n",
  "the end\n",
  "{",
];
const WORDS = ["end", "\nend\n", '{"command":"sync"}', "Á ち", "x".repeat(300), ""];

function emitOf(dialect, word) {
  return dialect.startsWith("batch")
    ? { command: "emit", values: [word, 1], count: 1, anchors: [1] }
    : { tuple: [word, 1], anchors: ["1"], command: "emit" };
}

function* cut(bytes, sizes) {
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const start = at;
    at += sizes[turn % sizes.length];
    yield Buffer.from(bytes.subarray(start, at));
  }
}

for (const dialect of DIALECTS) {
  t.test(`${dialect}: stray output is logged and changes nothing, wherever the bytes are cut`, async (t) => {
    const stray = fc.array(fc.constantFrom(...STRAY), { maxLength: 3 }).map((pieces) => pieces.join(""));
    const steps = fc.array(fc.tuple(stray, fc.constantFrom(...WORDS)), { minLength: 1, maxLength: 5 });
    const sizes = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1 });
    const lines = (text) => text.split("\n").filter(Boolean);
    const property = fc.property(stray, steps, sizes, (early, steps, sizes) => {
      const child = new Conversation(dialect);
      const start = Buffer.concat([Buffer.from(early), child.reply, frame(dialect, { command: "sync" })]);
      for (const chunk of cut(start, sizes)) child.connection.push(chunk);
      child.connection.send(tuples(1, ["in"]));
      const rest = steps.flatMap(([text, word]) => [Buffer.from(text), frame(dialect, emitOf(dialect, word))]);
      for (const chunk of cut(Buffer.concat(rest), sizes)) child.connection.push(chunk);
      assert.deepEqual(
        child.named("emit"),
        steps.map(([, word]) => [JSON.stringify([word, 1]), { anchors: [1] }]),
      );
      assert.deepEqual(child.stray, [early, ...steps.map(([text]) => text)].flatMap(lines));
    });
    t.doesNotThrow(() => fc.assert(property, { seed: 7, numRuns: 100 }));
  });

  t.test(`${dialect}: a frame of many chunks arrives whole`, async (t) => {
    const child = new Conversation(dialect).started();
    const word = Array(20_000).fill("the end");
    for (const chunk of cut(frame(dialect, emitOf(dialect, word)), [1000])) child.connection.push(chunk);
    t.ok(child.named("emit")[0][0] === JSON.stringify([word, 1]));
    t.equal(child.alive, 1);
  });

  t.test(`${dialect}: only a chunk with a message is a sign of life`, async (t) => {
    const child = new Conversation(dialect).started();
    child.logged.length = 0;
    child.connection.push(Buffer.from("still here\n"));
    t.strictSame([child.alive, child.stray], [0, ["still here"]]);
    child.say({ command: "log", msg: "a", level: 3 }, { command: "metrics", name: "m", params: 2 });
    t.strictSame([child.alive, child.logged], [1, ["warn a", "debug metrics: m 2"]]);
  });

  t.test(`${dialect}: a surplus sync is dropped, and an unknown command draws one warning`, async (t) => {
    const child = new Conversation(dialect).started();
    child.logged.length = 0;
    child.say({ command: "sync" }, { command: "dance" }, { command: "dance" });
    t.strictSame(child.seen, []);
    t.equal(child.logged.length, 1);
    t.match(child.logged[0], /^warn sent an unknown command.*dance/);
  });
}

t.test("classic JSON takes CRLF, several lines, and text after the message", async (t) => {
  const child = new Conversation("classic json").started();
  const pretty = JSON.stringify({ command: "emit", tuple: [{ a: 1 }, 2] }, null, 2).replaceAll("\n", "\r\n");
  child.connection.push(Buffer.from(`{'printed': 1}\n\n${pretty} trailing {\r\nend\r\n`));
  t.strictSame(child.named("emit"), [['[{"a":1},2]', { anchors: [[]] }]]);
  t.match(child.stray.join(), /printed.*trailing/);
});

t.test("a printed `end` is no fault, but is pointed out", async (t) => {
  const child = new Conversation("classic json").started();
  child.say("not JSON");
  t.match(child.logged, [/^warn wrote `end` with no JSON object before it.*not JSON/]);
});

t.test("Latin-1 text does not pass for a msgpack frame", async (t) => {
  const child = new Conversation("batch msgpack").started();
  child.connection.push(Buffer.from("Ángel Á", "latin1"));
  child.say({ command: "progress" });
  t.strictSame(child.seen, [["progress"]]);
});

t.test("a bad message is named and quoted", async (t) => {
  const emit = { command: "emit", count: 2, values: ["a", 1, "b", 2], anchors: [1, 1] };
  const cases = [
    ["classic json", { id: "1" }, 'no `command`: `{"id":"1"}`'],
    ["classic json", '{"command":"emit","tuple":[{"command":"sync"}, oops]}', 'broken JSON: `{"command":"emit"'],
    ["classic json", "{not json}", "broken JSON: `{not json}"],
    ["classic json", { command: "emit", tuple: "a" }, "`tuple` is not a list"],
    ["classic json", { command: "emit", tuple: [], stream: 1 }, "`stream` is not text"],
    ["classic json", { command: "log", msg: 1 }, "`msg` is not text"],
    ["classic msgpack", { id: "1" }, "no `command`"],
    ["classic msgpack", Buffer.of(0x81, 0xa1, 0x61, 0xc1), "broken msgpack: `\\x81\\xa1a\\xc1`"],
    ["batch json", '{"command":"emit","values":[1,', 'broken JSON: `{"command":"emit","values":[1,`'],
    ["batch json", { ...emit, count: 3 }, `tuples: \`${JSON.stringify({ ...emit, count: 3 })}\``],
    ["batch json", { ...emit, counts: [1, 2] }, "do not add up"],
    ["batch json", { ...emit, anchors: [1] }, "do not add up"],
    ["batch json", { ...emit, anchors: [1, "1"] }, "an anchor that is no id"],
    ["batch json", { ...emit, need_task_ids: true }, "several tuples"],
    ["batch json", { command: "ack", ids: [1] }, "`ids` is not id ranges"],
    ["batch json", { command: "ack", ids: [1, 1e12] }, "`ids` is not id ranges"],
    ["batch msgpack", { command: "fail", ids: [1.5, 1] }, "`ids` is not id ranges"],
    ["batch msgpack", { ids: [1, 1] }, "no `command`"],
    ["batch msgpack", [1, 2], "broken msgpack"],
  ];
  for (const [dialect, message, expected] of cases) {
    const child = new Conversation(dialect).started();
    t.throws(() => child.say(message), { name: "ProtocolFault", message: expected, fatal: false }, expected);
    t.strictSame(child.seen, []);
  }
});

t.test("frames and stray output have a limit", async (t) => {
  function flood(dialect, start, filler) {
    const { connection } = new Conversation(dialect).started();
    const chunk = Buffer.alloc(MAX_FRAME_BYTES / 16, filler);
    connection.push(Buffer.from(start, "latin1"));
    for (let sent = 0; sent <= 16; sent++) connection.push(chunk);
  }
  t.throws(() => flood("classic json", '{"command":"log","msg":"', "x"), /a frame past the limit of 128 MiB: `\{"comm/);
  t.throws(() => flood("batch msgpack", "\xc1\x08\0\0\x01", "x"), /a frame of 134217729 bytes, past the limit/);
  t.throws(() => flood("batch msgpack", "", "x"), /stray output, with no message, past the limit of 128 MiB: `xxx/);
});
