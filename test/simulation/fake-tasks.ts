import { taskIds } from "../../src/model/task-ids.ts";
import { plainRow } from "../../src/values/decode.ts";
import { encodeRows } from "../../src/values/encode.ts";
import { outputsFor } from "./world.ts";

/** A process that takes requests in order, and whose messages take a moment to arrive. */
class FakeTask {
  queue = [];
  outbox = [];
  idle = false;
  dead = false;

  constructor(run, start, events) {
    Object.assign(this, { run, events, component: start.component, index: start.index });
    this.saved = new Map(start.stored());
    this.later(run.random.int(1, 30), () => {
      const { kind, counts, hasProcessMany } = this.component;
      events.ready({
        protocol: "batch",
        codec: "msgpack",
        durable: true,
        hasFlush: kind === "flushes" || kind === "threes",
        hasFinish: counts,
        hasProcessMany,
      });
      this.takeNext();
    });
  }

  later(ms, action) {
    this.run.clock.after(ms, () => this.dead || action());
  }

  send(request) {
    if (request.command === "tuples") this.noteBatch(request);
    this.queue.push(request);
    if (this.idle) this.takeNext();
  }

  noteBatch({ parts }) {
    const { batches, clock, emittedAt } = this.run;
    this.run.sent(this.component, () => tuplesOf(parts).map(([root]) => root));
    const [firstRoot] = plainRow(parts[0], 0);
    batches.push({ bolt: this.component.name, waitedMs: clock.time - emittedAt.get(firstRoot) });
  }

  takeNext() {
    const request = this.queue.shift();
    this.idle = !request;
    if (!request) return;
    this.later(0.1 + (request.command === "tuples" ? request.count * this.component.msPerTuple : 0), () => {
      const answer = this.handle(request) ?? {};
      // A process that dies may have written any part of its messages.
      const messages = this.outbox.splice(0);
      for (const message of this.fate ? messages.slice(0, this.run.random.int(0, messages.length)) : messages)
        message();
      if (this.fate) this.run.stops.push({ component: this.component.name, fate: this.fate });
      if (this.fate === "crash") this.end("crashed");
      if (this.fate) return;
      this.events.alive();
      this.events.answered(answer);
      this.takeNext();
    });
  }

  say(event, ...values) {
    this.outbox.push(() => this.events[event](...values));
  }

  useState() {
    if (!this.usesState) this.say("state");
    this.usesState = true;
  }

  emit(root, laps, extra) {
    this.run.emittedAt.set(root, this.run.clock.time);
    for (const [stream, nextLaps] of outputsFor(this.component, laps)) {
      for (const directTask of stream === "direct" ? this.directTasks(root) : [undefined]) {
        this.say("emit", { stream, directTask, rows: this.rows(root, nextLaps), ...extra });
      }
    }
  }

  rows(root, laps) {
    return encodeRows([[BigInt(root), BigInt(laps)]], this.run.random.pick(["json", "msgpack"]));
  }

  directTasks(root) {
    const { topology } = this.run.world;
    return topology.bolts
      .filter(({ inputs }) => inputs.some(({ from, stream }) => from === this.component.name && stream === "direct"))
      .map(({ name, parallelism }) => taskIds(topology).get(name)[root % parallelism]);
  }

  end(kind) {
    if (this.dead) return;
    this.dead = true;
    this.run.clock.after(0.1, () => this.events.ended({ kind, description: kind, details: "", fromOutside: true }));
  }

  throttle() {}

  interrupt() {}

  kill() {
    this.end("crashed");
  }

  close() {
    this.end("closed");
  }
}

/** Each of its roots is one tuple, with a number of its own. */
export class FakeSpout extends FakeTask {
  position = Number(this.saved.get("position") ?? 0);
  nextId = 1;
  unsettled = new Map();
  again = [];

  handle(request) {
    if (request.command === "ack" || request.command === "fail") return this.hear(request);
    if (request.command !== "next") return undefined;
    const { kind, pause, everyMs = 0 } = this.component;
    const roots = this.run.rootsOf(this.component, this.index);
    if (this.run.random.chance(pause)) return undefined;
    if (kind === "position") this.useState();
    for (let left = this.run.random.int(1, request.count); left > 0; left--) {
      const root = this.again.shift() ?? roots[this.position];
      if (!root || this.run.clock.time < this.position * everyMs) break;
      if (root === roots[this.position]) this.position++;
      const tracking = kind === "position" ? {} : { id: this.nextId++, replay: kind === "replays" ? "spout" : "host" };
      if (tracking.id) this.unsettled.set(tracking.id, root);
      this.say("emit", { stream: "default", rows: this.rows(root.number, 0), ...tracking });
    }
    if (kind === "position") this.say("state", ["position", String(this.position)]);
    if (kind === "position" && this.run.strikes(0.03)) this.fate = "crash";
    return { done: this.position === roots.length && this.again.length === 0 };
  }

  hear({ command, ids }) {
    for (let at = 0; at < ids.length; at += 2) {
      for (let id = ids[at]; id < ids[at] + ids[at + 1]; id++) {
        const root = this.unsettled.get(id);
        this.run.check(this.unsettled.delete(id), `id ${id} of ${this.component.name} got a second outcome`);
        if (command === "ack") this.run.acked(root);
        else if (this.run.isPoison(root.number) && ++root.handedBack > 3) root.outcomes++;
        else this.again.push(root);
      }
    }
  }
}

export class FakeBolt extends FakeTask {
  held = [];
  changes = new Map();

  constructor(run, start, events) {
    super(run, start, events);
    if (this.component.kind === "sink" && this.saved.has("length")) run.sink.length = Number(this.saved.get("length"));
  }

  handle(request) {
    const { command } = request;
    if (command === "tuples") this.takeTuples(request);
    else if (command === "flush" || (command === "tick" && this.component.kind === "ticks")) this.settleHeld();
    else if (command === "checkpoint") this.report();
    else if (command === "restore") this.restore(request.entries);
    else if (command === "finish")
      this.run.finished(this.component, this.index, new Map([...this.saved, ...this.changes]));
    if (command !== "tuples" && command !== "heartbeat" && !this.component.isReliable && this.run.strikes(0.02))
      this.fate = "crash";
  }

  takeTuples({ id, parts }) {
    for (const [offset, [root, laps]] of tuplesOf(parts).entries()) {
      if (!this.fate) this.process({ id: id + offset, root, laps });
    }
  }

  process(tuple) {
    const { run, component } = this;
    if (component.counts && tuple.root >= component.countsFrom) this.count(tuple.root);
    run.called(component, tuple.root);
    const fault = component.isReliable ? undefined : run.faultFor(component, tuple.root);
    if (fault === "crash" || fault === "hang") this.fate = fault;
    else if (fault === "raise" || fault === "fail")
      this.say("fail", [tuple.id, 1], fault === "raise" ? "raised" : undefined);
    else if (fault !== "forget") this.held.push(tuple);
    const isFull = component.kind === "threes" ? this.held.length === 3 : ["plain", "sink"].includes(component.kind);
    if (isFull) this.settleHeld();
  }

  /** Its state has each root's count, and the list of the roots in the order in which they came. */
  count(root) {
    const read = (key) => this.changes.get(key) ?? this.saved.get(key);
    this.useState();
    this.changes.set(String(root), String(Number(read(String(root)) ?? 0) + 1));
    if (this.run.roots.length <= 1000) this.changes.set("order", `${read("order") ?? ""} ${root}`);
  }

  settleHeld() {
    const held = this.held.splice(0);
    const all = held.flatMap(({ id }) => [id, 1]);
    for (const { id, root, laps } of held) this.emit(root, laps, { anchors: [this.component.joins ? all : id] });
    for (const { root } of held) this.run.processed(this.component, root);
    if (held.length > 0) this.say("ack", all);
  }

  report() {
    if (this.component.kind === "sink") this.changes.set("length", String(this.run.sink.length));
    this.say("state", [...this.changes].flat());
    for (const [key, value] of this.changes) this.saved.set(key, value);
    this.changes.clear();
  }

  restore(entries) {
    this.changes.clear();
    for (let at = 0; at < entries.length; at += 2) {
      if (entries[at + 1] === null) this.saved.delete(entries[at]);
      else this.saved.set(entries[at], entries[at + 1]);
    }
  }
}

function tuplesOf(parts) {
  return parts.flatMap((rows) => Array.from({ length: rows.count }, (_, row) => plainRow(rows, row)));
}
