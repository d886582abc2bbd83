import t from "tap";
import { Conversation } from "./conversation.ts";
import { tuples } from "./support.ts";

const SYNC = { command: "sync" };
const ERROR = { command: "error", msg: "Traceback" };
const NEXT = { command: "next", count: 1 };
const TICK = { command: "tick", seconds: 2 };
const fail = (id) => ({ command: "fail", id });
const emit = (keys) => ({ command: "emit", tuple: ["a", 1], ...keys });

function boltGiven(...requests) {
  const child = new Conversation("classic json").started();
  for (const request of requests) child.connection.send(request);
  return child;
}

t.test("each request to a bolt ends in a heartbeat", async (t) => {
  const heartbeat = '{"id":"0","comp":null,"stream":"__heartbeat","task":-1,"tuple":[]}';
  t.strictSame(String(boltGiven(tuples(1, ["a"], "msgpack"), TICK).written()).split("\nend\n"), [
    '{"id":"1","comp":"source","stream":"default","task":1,"tuple":["a",1]}',
    heartbeat,
    '{"id":"-1","comp":"__system","stream":"__tick","task":-1,"tuple":[2]}',
    heartbeat,
    "",
  ]);
});

t.test("ticks are no anchors, and a foreign id is 0", async (t) => {
  const child = boltGiven(tuples(1, ["a", "b"]), TICK);
  const given = ["1", ["1", "2", "1"], ["-1"], ["-1", "2"], [], null, ["3"], [1], ["01"]];
  child.say(...given.map((anchors) => emit({ anchors })));
  child.say({ command: "ack", id: "-1" }, fail("-1"), { command: "ack", id: "x" }, fail("-2"));
  const anchors = child.named("emit").map(([, emit]) => emit.anchors[0]);
  t.strictSame(anchors, [1, [1, 1, 2, 1], null, 2, [], [], 0, 0, 0]);
  t.strictSame(child.seen.slice(given.length), [
    ["ack", [0, 1]],
    ["fail", [0, 1]],
  ]);
});

t.test("task ids go only to an emit that waits for them", async (t) => {
  const child = boltGiven();
  child.say(emit(), emit({ task: 3 }), emit({ need_task_ids: false }), emit({ stream: "odd" }), emit({ task: 0 }));
  t.equal(String(child.written()), "[7]\nend\n[]\nend\n[7]\nend\n");
  t.equal(child.named("emit")[1][1].directTask, 3);
});

t.test("an error explains the next fail alone, and the sync between them answers nothing", async (t) => {
  const child = boltGiven(tuples(1, ["a", "b"]));
  child.say(ERROR, SYNC, fail("1"), fail("2"));
  child.pass(1000);
  t.strictSame(
    [child.seen, child.logged],
    [
      [
        ["fail", [1, 1], "Traceback"],
        ["fail", [2, 1]],
      ],
      [],
    ],
  );
});

t.test("with no fail, the error is logged and the sync counts", async (t) => {
  const child = boltGiven(tuples(1, ["a"]));
  child.say(ERROR, SYNC);
  t.strictSame(child.seen, []);
  child.pass(50);
  t.strictSame([child.seen, child.logged], [[["answered", {}]], ["error Traceback"]]);
});

t.test("an error in a tick goes in its answer, or to the tuples that it fails", async (t) => {
  const child = boltGiven(tuples(1, ["a", "b"]), TICK, TICK);
  child.say(SYNC, ERROR, SYNC, fail("-1"), SYNC, ERROR, SYNC, fail("1"), fail("2"), SYNC);
  t.strictSame(child.seen.slice(1), [
    ["answered", { error: "Traceback" }],
    ["fail", [1, 1], "Traceback"],
    ["fail", [2, 1], "Traceback"],
    ["answered", {}],
  ]);
  t.strictSame(child.logged, []);
});

t.test("a spout gets its own ids back exactly, one turn at a time", async (t) => {
  const child = new Conversation("classic json", "spout").started();
  const ids = ["9223372036854775807", '"7"', '{"k": 1.0}'];
  child.connection.send({ command: "activate" });
  child.connection.send(NEXT);
  child.pass(0);
  t.strictSame(child.commands(), ["next"]);
  child.say(...[...ids, "null"].map((id) => `{"command":"emit","id":${id},"tuple":["a",1]}`), SYNC);
  const tracking = child.named("emit").map(([, emit]) => emit);
  t.strictSame(tracking, [...[1, 2, 3].map((id) => ({ replay: "spout", id })), { replay: "none" }]);
  child.written();
  child.connection.send({ command: "ack", ids: [1, 3] });
  for (const id of ids) {
    t.equal(String(child.written()), `{"command":"ack","id":${id}}\nend\n`);
    child.say(SYNC);
  }
  t.equal(child.named("answered").length, 3);
  t.throws(() => child.say(fail("1")), /only a bolt may send/);
});

function overdueSpout(t) {
  const child = new Conversation("classic json", "spout");
  child.connection.push(child.reply);
  child.pass(500);
  child.pass(60_000);
  t.strictSame([child.commands(), child.seen], [["activate", "next"], []]);
  child.say(SYNC);
  return child;
}

function awaitsDeactivate(child) {
  const answers = child.named("answered").length;
  child.connection.send({ command: "deactivate" });
  child.pass(500);
  return child.named("answered").length === answers;
}

t.test("a spout that was only slow to start is ready at its second sync", async (t) => {
  const child = overdueSpout(t);
  t.strictSame(child.seen, []);
  child.say(SYNC);
  t.equal(child.named("ready").length, 1);
  t.ok(awaitsDeactivate(child));
});

t.test("a spout whose turns are slow too catches up", async (t) => {
  const child = overdueSpout(t);
  child.pass(200);
  child.connection.send(NEXT);
  child.say(SYNC);
  t.strictSame(child.named("answered"), []);
  child.say(SYNC);
  t.equal(child.named("answered").length, 1);
  t.ok(awaitsDeactivate(child));
});

t.test("a spout that skipped its first sync may skip that of deactivate", async (t) => {
  const child = overdueSpout(t);
  child.pass(200);
  t.notOk(awaitsDeactivate(child));
});

for (const role of ["spout", "bolt"]) {
  t.test(`a ${role} that is silent after its handshake is told what it owes, and may go on loading`, async (t) => {
    const child = new Conversation("classic json", role, { livenessMs: 1000 });
    child.connection.push(child.reply);
    child.pass(999);
    t.strictSame(child.logged, []);
    child.pass(1);
    t.match(child.logged, [new RegExp(`1s ago, but has sent no .sync.* a ${role} must`)]);
    child.pass(60_000);
    t.equal(child.killedFor, undefined);
  });
}

t.test("a spout that has emitted owes its first sync within its liveness", async (t) => {
  const [silent, slow] = [[], [SYNC]].map((last) => {
    const child = new Conversation("classic json", "spout", { livenessMs: 1000 });
    child.connection.push(child.reply);
    child.pass(500);
    child.say({ command: "emit", tuple: ["a", 1] });
    child.pass(999);
    t.equal(child.killedFor, undefined);
    child.say({ command: "log", msg: "still here" }, ...last);
    child.pass(999);
    t.equal(child.killedFor, undefined);
    child.pass(1);
    return child;
  });
  t.match(silent.killedFor, /^emitted, and then sent no `sync` within its liveness of 1s/);
  t.equal(slow.killedFor, undefined);
});
