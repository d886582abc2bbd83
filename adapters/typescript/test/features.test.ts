import t from "tap";
import { start, summarize, tuples } from "./host.ts";

t.jobs = 2;
const saved = { features: ["state"] };
const commands = ({ messages }) => messages.map((message) => message.command);

t.test("a bolt announces its state once, and reports its timers and event time", async (t) => {
  const body = `lateness = 2;
    eventTime(tuple) { return new Date(tuple.get("value") * 1000); }
    process(tuple) { this.state.set("last", tuple.get("value")); }`;
  const host = await start(t, "msgpack", "Bolt", body, { ...saved, profile: true });
  t.match(host.reply.polybolt, { hooks: ["finish"], features: ["state"] });
  t.strictSame(commands(host.prepared), ["state", "sync"]);
  const answer = await host.ask(tuples([9, 5]));
  t.strictSame([commands(answer), answer.sync.event_time], [["ack", "sync"], 7]);
  t.ok(answer.sync.profile.user > 0 && answer.sync.profile.codec > 0);
  t.strictSame((await host.ask({ command: "checkpoint" })).messages[0].entries, ["slast", "n5"]);
});

t.test("windows resume in another process, unless they have changed", async (t) => {
  const body = (seconds) => `window = new Tumbling(${seconds}); start() { return 0; } fold(n) { return n + 1; }
    result(window, n) { this.emit([n]); }`;
  const first = await start(t, "json", "WindowBolt", body(1e10), saved);
  t.ok((await first.ask(tuples(["a", "b"]))).sync.timer_in > 1e9);
  const { entries } = (await first.ask({ command: "checkpoint" })).messages[0];
  const second = await start(t, "json", "WindowBolt", body(1e10), saved, entries);
  t.strictSame((await second.ask({ command: "finish" })).values, [2]);
  t.match((await start(t, "json", "WindowBolt", body(5), saved, entries)).prepared.sync.error, /cannot be mixed/);
});

t.test("a spout's emits wait for a point where its state agrees", async (t) => {
  const body = `async nextTuple() {
    for (let i = this.state.get("next") ?? 0; i < 3000; i++) this.emit([i]);
    await new Promise(setImmediate);
    this.state.set("next", 3000);
    await this.waiting(once(process, "SIGUSR2"));
    this.emit(["lost with the process"]);
    process.exit(3);
  }`;
  const host = await start(t, "json", "Spout", body, saved);
  host.send({ command: "next", count: 1 });
  const answer = summarize(await host.readUntil("waiting"));
  t.strictSame(commands(answer), ["state", "emit", "emit", "state", "waiting"]);
  t.strictSame([answer.values.length, answer.messages[3].entries], [3000, ["snext", "n3000"]]);
  host.child.kill("SIGUSR2");
  await t.rejects(host.read(), /exited with 3/);
});

t.test("concurrent calls keep their own emits, and flush waits for them", async (t) => {
  const body = `gate = once(process, "SIGUSR2");
    async process(tuple) {
      const value = tuple.get("value");
      this.emit([value]);
      if (value === "slow") await this.gate;
      else await null;
      if (value === "stateful") this.state.get("any");
      this.emit([value]);
    }`;
  const host = await start(t, "json", "Bolt", body, { ...saved, concurrency: 2 });
  t.match(host.reply.polybolt, { hooks: ["flush"], features: ["state", "concurrency"] });
  const started = await host.ask(tuples(["slow", "stateful", "quick"]));
  host.send({ command: "flush" });
  host.child.kill("SIGUSR2");
  const all = summarize([...started.messages, ...(await host.readUntil("sync"))]);
  t.strictSame(
    [all.values, all.anchors, all.acked],
    [
      ["quick", "quick", "slow", "slow"],
      [3, 3, 1, 1],
      [3, 1],
    ],
  );
  t.match(all.fails, [{ ids: [2, 1], error: /state together with concurrency/ }]);
});
