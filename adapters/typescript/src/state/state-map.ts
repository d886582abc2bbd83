import type { Key } from "./keys.ts";
import type { Table } from "./table.ts";

/**
 * This is the object that a component uses as `state`. It does not extend `Map`, because the entries are kept in a
 * `Table`. Native code would read the built-in map's own storage and find it empty.
 */
export class StateMap implements Map<Key, unknown> {
  readonly [Symbol.toStringTag] = "State";
  readonly #table: Table;

  constructor(table: Table) {
    this.#table = table;
    // `state[key] = value` would seem to work, but nothing would save it. `preventExtensions` makes that assignment
    // throw.
    Object.preventExtensions(this);
  }

  get size(): number {
    return this.#table.size;
  }

  get(key: Key): unknown {
    return this.#table.get(key);
  }

  has(key: Key): boolean {
    return this.#table.has(key);
  }

  set(key: Key, value: unknown): this {
    this.#table.set(key, value);
    return this;
  }

  delete(key: Key): boolean {
    return this.#table.delete(key);
  }

  clear(): void {
    for (const key of this.keys()) this.delete(key);
  }

  keys(): MapIterator<Key> {
    return this.#table.keys();
  }

  *values(): MapIterator<unknown> {
    for (const [, value] of this) yield value;
  }

  entries(): MapIterator<[Key, unknown]> {
    return this.#table.entries();
  }

  forEach(visit: (value: unknown, key: Key, map: Map<Key, unknown>) => void, self?: unknown): void {
    for (const [key, value] of this) visit.call(self, value, key, this);
  }

  [Symbol.iterator](): MapIterator<[Key, unknown]> {
    return this.entries();
  }

  [Symbol.for("nodejs.util.inspect.custom")](): object {
    return new Map(this);
  }
}
