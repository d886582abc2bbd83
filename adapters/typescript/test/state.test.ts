import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import t from "tap";
import { StateStore, stateMessages } from "../src/state/state-store.ts";
import { Float } from "../src/values/value.ts";

class Account {
  balance = 5n;
  self = this;
}

const newStore = (owner = {}) => new StateStore(owner, [Account], true);

function restarted(entries) {
  const store = newStore();
  store.restore(entries);
  return store;
}

t.test("keys and values come back with their type", async (t) => {
  const store = newStore();
  const keys = ["1", 1, 1n, [1], ["1"], [[1, null]], "\ud800", "Tomorrow", ""];
  const values = [
    ...[-0, Number.NaN, undefined, "\ud800", new Float(1), new Date(5), /a/gi, Buffer.of(1), Float64Array.of(0.5)],
    ...[new Set([[1]]), new Map([[{}, 2n]]), new Account(), Object.create(null), JSON.parse('{"__proto__":1}')],
  ];
  for (const key of keys) store.map.set(key, values);
  const entries = store.checkpoint();
  t.ok(entries.every((text) => text.isWellFormed()));
  const expected = keys.map((key) => [key, values]);
  t.doesNotThrow(() => deepStrictEqual([...restarted(entries).map], expected));
});

t.test("dates and bytes are keys by their contents, and changing one does not change the entry", async (t) => {
  const store = newStore();
  const keys = () => [new Date(5), 5, ["shop", new Date(5)], Uint8Array.of(5)];
  const given = keys();
  for (const key of [...given, ...keys()]) store.map.set(key, (store.map.get(key) ?? 0) + 1);
  given[0].setTime(6);
  [...store.map.keys()][2][1].setTime(6);
  const { map } = restarted(store.checkpoint());
  t.doesNotThrow(() => deepStrictEqual([...map.keys()], keys()));
  t.strictSame([...map.values(), map.get(Buffer.of(5))], [2, 2, 2, 2, 2]);
  t.throws(() => map.set(new Date("never"), 1), /invalid Date/);
});

t.test("what would come back changed is refused, and nothing is then saved", async (t) => {
  const store = newStore();
  store.map.set("fine", 1).set(["bad", 1], [new (class Stranger {})()]);
  t.throws(() => store.checkpoint(), /key \[ 'bad', 1 \].*instance of Stranger.*stateClasses/);
  store.map.delete(["bad", 1]);
  t.strictSame(store.checkpoint(), ["sfine", "n1"]);
  t.throws(() => store.map.set({}, 1), /A key must be/);
  t.throws(() => Object.assign(store.map, { word: 1 }), /not extensible/);
  class Secretive {
    #count = 0;
    next = () => this.#count++;
  }
  for (const type of [Secretive, class Tally extends Map {}])
    t.throws(() => new StateStore({}, [type], true), type.name);
  t.throws(() => restarted(["~key", "n1"]), /another adapter/);
});

t.test("a checkpoint holds only what has changed", async (t) => {
  const store = restarted(["sa", 'j["Array",1]', "sb", 'j["Array",2]', "sc", "n3"]);
  for (const [key, list] of store.map) if (key === "b") list.push(3);
  store.map.set("c", 3).set("d", 4).delete("d");
  t.strictSame(store.checkpoint(), ["sb", 'j["Array",2,3]']);
  t.strictSame(store.checkpoint(), []);
});

t.test("references kept from prepare or in a field are saved, and rolled back in place", async (t) => {
  const owner = { late: [] };
  const store = newStore(owner);
  const seen = new Set();
  store.callerMayKeep = true;
  store.map.set("early", { seen });
  store.callerMayKeep = false;
  store.map.set("late", owner.late);
  store.checkpoint();
  seen.add(1);
  owner.late.push(1);
  t.equal(store.checkpoint().length, 4);
  seen.add(2);
  owner.late.push(2);
  store.map.delete("early");
  store.restore([]);
  t.strictSame([[...seen], owner.late], [[1], [1]]);
  t.equal(store.map.get("early").seen, seen);
});

t.test("any mix of changes, checkpoints and rollbacks matches a plain map", async (t) => {
  const action = fc.constantFrom("set", "push", "delete", "checkpoint", "rollback");
  const steps = fc.array(fc.tuple(action, fc.constantFrom("a", 1, ["a", 1])), { maxLength: 40, size: "max" });
  const contents = (map) => new Map([...map].map(([key, list]) => [JSON.stringify(key), [...list]]));
  const matches = (steps) => {
    const store = newStore();
    const stored = [];
    let [model, saved] = [new Map(), new Map()];
    for (const [i, [action, key]] of steps.entries()) {
      for (const map of [store.map, model]) {
        if (action === "set") map.set(key, [i]);
        if (action === "push") map.get(key)?.push(i);
        if (action === "delete") map.delete(key);
      }
      if (action === "checkpoint") stored.push(...store.checkpoint());
      if (action === "checkpoint") saved = new Map([...model].map(([key, list]) => [key, [...list]]));
      if (action === "rollback") store.restore([]);
      if (action === "rollback") model = new Map([...saved].map(([key, list]) => [key, [...list]]));
    }
    deepStrictEqual(contents(store.map), contents(model));
    deepStrictEqual(contents(restarted(stored).map), contents(saved));
  };
  t.doesNotThrow(() => fc.assert(fc.property(steps, matches), { seed: 1, numRuns: 500 }));
});

t.test("large changes take several messages", async (t) => {
  const large = "s".repeat(1 << 20);
  t.strictSame(stateMessages(["sa", large, "sb", null]), [
    { command: "state", entries: ["sa", large], more: true },
    { command: "state", entries: ["sb", null] },
  ]);
});
