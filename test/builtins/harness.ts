import { EventEmitter, once } from "node:events";
import { findBuiltin } from "../../src/builtins/index.ts";
import { decodeRow } from "../../src/values/decode.ts";
import { encodeRows } from "../../src/values/encode.ts";

/** Starts a built-in and stands in for the engine. */
export function start(role, name, options = {}, context = {}) {
  const signals = new EventEmitter();
  const answers = [];
  const seen = { values: [], refusals: [], acks: [], logs: [], losses: [] };
  const state = new Map(context.stored);
  const ended = once(signals, "ended").then(([ending]) => ending);
  const task = findBuiltin(role, name).start(
    {
      component: {
        name: "lines",
        source: { kind: "builtin", hasFiniteInput: context.hasFiniteInput },
        outputs: new Map([["default", context.fields ?? ["line"]]]),
      },
      options,
      label: "lines[1]",
      continuing: false,
      usesState: () => false,
      stored: new Map(),
      log: (_level, _source, message) => signals.emit("log", seen.logs.push(message)),
      ...context,
    },
    {
      ready() {},
      alive() {},
      state(entries = []) {
        for (let at = 0; at < entries.length; at += 2) {
          if (entries[at + 1] === null) state.delete(entries[at]);
          else state.set(entries[at], entries[at + 1]);
        }
      },
      emit({ rows, refusal }) {
        for (let index = 0; index < rows.count; index++) {
          const tuple = decodeRow(rows, index);
          seen.values.push(tuple.length === 1 ? tuple[0] : tuple);
        }
        if (refusal) seen.refusals.push([rows.count, refusal]);
      },
      ack: (ids) => seen.acks.push(...ids),
      answered(answer) {
        if (answer.loss) seen.losses.push(answer.loss);
        answers.shift()(answer);
      },
      waiting: () => signals.emit("waiting"),
      ended: (ending) => signals.emit("ended", ending),
    },
  );
  let nextId = 1;

  /** The answer, or the ending if that comes first. */
  function ask(request) {
    const answer = new Promise((resolve) => answers.push(resolve));
    task.send(request);
    return Promise.race([answer, ended]);
  }

  function write(tuples, fields = ["n"], parts = [encodeRows(tuples, "msgpack")]) {
    const id = nextId;
    nextId += tuples.length;
    return ask({ command: "tuples", id, count: tuples.length, origin: { component: "sender", fields }, parts });
  }

  function close() {
    task.close();
    return ended;
  }

  async function readAll() {
    for (let answer = {}; !answer.done && !answer.kind; ) answer = await ask({ command: "next", count: 5000 });
    return close();
  }

  return { task, signals, ended, ask, write, close, readAll, state, ...seen };
}
