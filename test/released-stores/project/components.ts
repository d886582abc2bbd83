import { inspect, isDeepStrictEqual } from "node:util";
import { Bolt, Float, Session, Sliding, Spout, Tumbling, WindowBolt } from "polybolt/adapter";

const [name, kind] = process.argv.slice(2);

class Account {
  owner = "Ada";
  balance = 1.5;
}

const cycle = [];
cycle.push(cycle);

const KEYS = ["word", "", "żółw 🐢", "\udc80", "7", 7, -(2n ** 70n), 2.5, Infinity, true, null, ["a", 1], [["b"], 1n]];
const VALUES = [
  ...[7, 2n ** 70n, new Float(1), -0, NaN, true, null, undefined, "żółw 🐢\n", "\udc80", [1, [2.5]], { b: 1, a: null }],
  ...[Object.create(null), new Map([[1, "a"]]), new Set([1, 2]), new Date(1582977600005), /a+/giu, cycle],
  ...[Buffer.of(0, 255), Uint8Array.of(1).buffer, Float64Array.of(0.1), BigInt64Array.of(-1n), new Account()],
];
const WINDOWS = {
  tumbling: new Tumbling(10),
  sliding: new Sliding(20, 10),
  session: new Session(10),
  "tumbling-count": new Tumbling({ count: 3 }),
  "sliding-count": new Sliding({ count: 4, every: 2 }),
  "wall-clock": new Tumbling(4_000_000_000),
};

const ascending = (ids) => ids.toSorted((a, b) => a - b);

class Numbers extends Spout {
  nextTuple() {
    const last = this.state.get("last") ?? 0;
    if (last < Number(process.env.LAST_NUMBER)) {
      this.state.set("last", last + 1);
      this.emit([last + 1, Uint8Array.of(0, 255)]);
    } else if (process.env.COMPLETE) this.done();
  }
}

class Ledger extends Bolt {
  process(tuple) {
    if (process.env.BROKEN && tuple.get("amount") > 3) throw new RangeError("the amount is too large");
    for (const key of KEYS) this.state.set(key, (this.state.get(key) ?? 0) + tuple.get("amount"));
    this.emit(tuple.values);
  }

  finish() {
    for (const [key, total] of this.state) {
      const index = KEYS.findIndex((known) => isDeepStrictEqual(known, key));
      this.emit([index < 0 ? inspect(key) : index, total], { stream: "totals" });
    }
  }
}

class Values extends Bolt {
  stateClasses = [Account];

  process(tuple) {
    if (tuple.get("amount") === 1) for (const [index, value] of VALUES.entries()) this.state.set(index, value);
  }

  finish() {
    for (const [index, value] of this.state)
      this.emit([index, isDeepStrictEqual(value, VALUES[index]) ? "intact" : inspect(value)]);
  }
}

class Reminders extends Bolt {
  process(tuple) {
    if (tuple.get("at") === null) this.cancelTimer(tuple.get("key"));
    else this.setTimer(tuple.get("key"), { at: tuple.get("at") });
  }

  onTimer(key, time) {
    this.emit([key, time]);
  }
}

class Deadlines extends Bolt {
  eventTime(tuple) {
    return tuple.get("time");
  }

  process(tuple) {
    this.setTimer([tuple.get("key"), tuple.get("id")], { after: 30.5 });
  }

  onTimer(key, time) {
    this.emit([key, time]);
  }
}

class Windows extends WindowBolt {
  window = WINDOWS[kind];

  key(tuple) {
    return tuple.get("key");
  }

  start() {
    return [];
  }

  fold(ids, tuple) {
    return [...ids, tuple.get("id")];
  }

  result(window, ids) {
    this.emit([kind, window.key, ascending(ids)]);
  }
}

class EventWindows extends Windows {
  lateness = 20;
  lateStream = "late";

  eventTime(tuple) {
    return tuple.get("time");
  }

  merge(earlier, later) {
    return [...earlier, ...later];
  }

  result(window, ids) {
    this.emit([kind, window.key, ascending(ids), window.start, window.end]);
  }
}

new ({ Numbers, Ledger, Values, Reminders, Deadlines, Windows, EventWindows })[name]().run();
