import { EventEmitter, once } from "node:events";
import { rowJson } from "../../src/values/display.ts";
import { encodeRows } from "../../src/values/encode.ts";

/** A spout `source` that feeds a bolt `worker`, one of which runs `program`. */
export function identityOf(role, program, overrides = {}) {
  const source = { kind: "program", env: {}, cwd: "/", serializer: "json", protocol: "batch", ...program };
  const common = {
    source,
    parallelism: 1,
    outputs: new Map([["default", ["word", "n"]]]),
    config: {},
    livenessMs: 30_000,
    startupMs: 30_000,
    attempts: 3,
  };
  const input = { from: "source", stream: "default", grouping: { type: "shuffle" }, groupingNamed: false };
  const spout = { ...common, role: "spout", name: "source" };
  const bolt = { ...common, role: "bolt", name: "worker", inputs: [input], timeoutMs: 30_000, timezone: "UTC" };
  const component = Object.assign(role === "spout" ? spout : bolt, overrides);
  const topology = { name: "test", dir: "/", secrets: { variables: [], texts: [] }, spouts: [spout], bolts: [bolt] };
  return { topology, component, taskId: role === "spout" ? 1 : 2, pidDir: "/pids" };
}

/** Each word goes with the number 1. */
export function tuples(id, words, codec = "json") {
  const origin = { component: "source", task: 1, stream: "default", fields: ["word", "n"] };
  const rows = words.map((word) => [word, 1n]);
  return { command: "tuples", id, count: words.length, origin, parts: [encodeRows(rows, codec)] };
}

/** Stands in for the engine and the log. It keeps events as plain data, and `alive` only as a count. */
export class Recorder {
  seen = [];
  logged = [];
  alive = 0;
  #changes = new EventEmitter();

  events = {
    ...Object.fromEntries(
      ["ready", "ack", "fail", "waiting", "progress", "ended"].map((name) => [
        name,
        (...args) => this.#add(this.seen, [name, ...args.filter((arg) => arg !== undefined)]),
      ]),
    ),
    alive: () => this.alive++,
    answered: (answer) => this.#add(this.seen, ["answered", JSON.parse(JSON.stringify(answer))]),
    emit: ({ rows, stream, needTaskIds, ...rest }) => {
      const texts = rest.refusal ? [] : Array.from({ length: rows.count }, (_, row) => rowJson(rows, row));
      this.#add(this.seen, ["emit", texts.join(" "), JSON.parse(JSON.stringify(rest))]);
      return needTaskIds ? [7] : undefined;
    },
  };

  log = (level, _source, message) => this.#add(this.logged, `${level} ${message}`);

  named(name) {
    return this.seen.filter((event) => event[0] === name).map((event) => event.slice(1));
  }

  /** Waits for the `count`th event of that name, and gives its first argument. */
  async next(name, count = 1) {
    await this.until(() => this.named(name).length >= count);
    return this.named(name)[count - 1][0];
  }

  async until(condition) {
    while (!condition()) {
      const [ending] = this.named("ended");
      if (ending) throw new Error(`the task ended first: ${JSON.stringify(ending)}`);
      await once(this.#changes, "change");
    }
  }

  #add(list, item) {
    list.push(item);
    this.#changes.emit("change");
  }
}
