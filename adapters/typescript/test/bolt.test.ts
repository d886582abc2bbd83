import { statSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { start, summarize, tuples } from "./host.ts";

t.jobs = 2;

for (const codec of ["json", "msgpack"]) {
  for (const kind of ["", "async"]) {
    t.test(`${codec}: ${kind || "sync"} process anchors, acks, and drops the emits of a failed input`, async (t) => {
      const host = await start(
        t,
        codec,
        "Bolt",
        `${kind} process(tuple) {
          ${kind && "await new Promise(setImmediate);"}
          for (const word of tuple.get("value").split(" ")) this.emit([word]);
          if (tuple.values[0] === "bad one") throw new Error("no good");
        }`,
      );
      t.match(host.reply.polybolt, { codec, role: "bolt" });
      const answer = await host.ask(tuples(["a b", "bad one", "é"]));
      t.strictSame(answer.values, ["a", "b", "é"]);
      t.strictSame(answer.anchors, [1, 1, 3]);
      t.strictSame(answer.acked, [1, 3]);
      t.match(answer.fails, [{ ids: [2, 1], error: /no good\n.*subject\.mjs:4:/ }]);
      t.notMatch(answer.fails[0].error, /adapter\.js/);
      t.equal(await host.close(), 0);
    });
  }
}

t.test("a timer's emit outlives the input that was pending, even if an earlier input set the timer", async (t) => {
  const host = await start(
    t,
    "json",
    "Bolt",
    `process(tuple) {
      if (tuple.get("value") === "set") return void setTimeout(() => { this.emit(["timer"]); this.fired(); });
      this.emit(["own"]);
      return new Promise((resolve) => { this.fired = resolve; }).then(() => {
        this.emit(["own too"]);
        throw new Error("late");
      });
    }`,
  );
  const answer = await host.ask(tuples(["set", "pend"]));
  t.strictSame([answer.values, answer.anchors, answer.acked], [["timer"], [null], [1]]);
  t.match(answer.fails, [{ ids: [2, 1], error: /late/ }]);
});

t.test("held tuples are anchored to and settled in later requests", async (t) => {
  const host = await start(
    t,
    "json",
    "Bolt",
    `autoAck = false;
    held = [];
    process(tuple) { this.held.push(tuple); }
    flush() {
      this.emit([1, 2], { stream: "pairs", anchors: this.held });
      for (const tuple of [...this.held, ...this.held]) this.ack(tuple);
      this.emit(["dropped"]);
      throw new Error("after the acks");
    }
    finish() { this.state.set("k", 1); this.emit(["root"]); this.emit(["loose"], { anchors: [] }); }`,
  );
  t.strictSame(host.reply.polybolt.hooks, ["flush", "finish"]);
  t.strictSame((await host.ask(tuples(["a", "b"]))).messages, [{ command: "sync" }]);
  await host.ask(tuples(["c"], 9));
  const flushed = await host.ask({ command: "flush" });
  t.strictSame([flushed.values, flushed.anchors, flushed.acked], [[1, 2], [[1, 2, 9, 1]], [1, 2, 9]]);
  t.equal(flushed.logs.length, 1, "one warning for all the double acks");
  t.match(flushed.sync.error, /after the acks/);
  const finished = await host.ask({ command: "finish" });
  t.strictSame([finished.anchors, finished.sync.stateful], [[null, []], true]);
});

t.test("settling by hand replaces the automatic ack", async (t) => {
  const host = await start(t, "json", "Bolt", `process(tuple) { this[tuple.get("value")](tuple); }`);
  const answer = await host.ask(tuples(["ack", "fail"]));
  t.strictSame([answer.acked, answer.fails], [[1], [{ command: "fail", ids: [2, 1] }]]);
});

t.test("task ids overtake waiting requests, and their absence does not block the exit", async (t) => {
  const host = await start(t, "json", "Bolt", `async process() { this.emit([await this.emitForTaskIds(["q"])]); }`);
  host.send(tuples(["a"]));
  t.match(await host.read(), { need_task_ids: true, values: ["q"] });
  for (let i = 0; i < 100; i++) host.send({ command: "heartbeat" });
  t.strictSame((await host.ask({ command: "task_ids", tasks: [3, 7] })).values, [[3, 7]]);
  host.send(tuples(["b"], 2));
  t.equal(await host.close(), 0);
});

t.test("a slow batch shows progress, and an exit acks only what was finished", async (t) => {
  const host = await start(
    t,
    "json",
    "Bolt",
    `autoAck = false;
    process(tuple) {
      const value = tuple.get("value");
      if (value === "slow") { const later = Date.now() + 500; Date.now = () => later; }
      else if (value === "exit") process.exit(3);
      else this.ack(tuple);
    }`,
  );
  host.send(tuples(["slow", "ok", "exit", "never"]));
  t.strictSame(await host.readUntil("ack"), [{ command: "progress" }, { command: "ack", ids: [2, 1] }]);
  t.equal(await host.exited, 3);
});

t.test("large output is split into frames, and frames may be cut anywhere", async (t) => {
  const body = `process(tuple) { for (let i = 0; i < 3; i++) this.emit([tuple.get("value").repeat(400000)]); }`;
  const host = await start(t, "msgpack", "Bolt", body);
  for (const byte of host.frame(tuples(["é€!"])))
    await new Promise((next) => host.child.stdin.write(Buffer.of(byte), next));
  const answer = summarize(await host.readUntil("sync"));
  t.equal(answer.emits.length, 3);
  t.ok(answer.values.every((value) => value === "é€!".repeat(400000)));
});

t.test("SIGTERM is survived, and a close hook that throws gives status 1", async (t) => {
  const host = await start(t, "json", "Bolt", `process() {} async close() { throw new Error("cannot close"); }`);
  host.child.kill("SIGTERM");
  t.strictSame((await host.ask({ command: "from-the-future" })).messages, [{ command: "sync" }]);
  host.child.stdin.write('{"command":"tup');
  t.equal(await host.close(), 1);
  t.match(host.stderr, /cannot close/);
});

t.test("a broken pipe is a quiet exit", async (t) => {
  const host = await start(t, "json", "Bolt", "process() {}");
  host.child.stdout.destroy();
  host.send({ command: "heartbeat" });
  t.strictSame([await host.exited, host.stderr], [0, ""]);
});

t.test("what is still on its way to a file is written before the exit", async (t) => {
  const host = await start(
    t,
    "json",
    "Bolt",
    `process() {}
    async close() {
      const file = (await import("node:fs")).createWriteStream("out");
      setInterval(() => { throw new Error("ran after close"); }, 1);
      for (let i = 0; i < 1000; i++) file.write("x".repeat(1000));
    }`,
  );
  t.equal(await host.close(), 0);
  t.equal(statSync(join(host.cwd, "out")).size, 1_000_000);
});
