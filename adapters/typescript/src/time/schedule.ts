import type { Key } from "../state/keys.ts";
import type { Table } from "../state/table.ts";

/** The heap is rebuilt when its size exceeds twice the size of the table, plus this number. */
const SPARE_HEAP_ENTRIES = 1024;

/** Timers or windows, each of which is due at a time in seconds. */
export interface Scheduled {
  /** Returns the time of the timer or window that is due first, or undefined if there is none. */
  earliest(): number | undefined;
  /** Returns the time of the timer or window that is due last, or minus infinity if there is none. */
  latest(): number;
  /** Removes the timer or window that is due first, calls its hook, and returns what the hook returned. */
  fireEarliest(): unknown;
}

interface HeapEntry {
  readonly time: number;
  /** Counts up with each entry that is added, so that keys with equal times leave the heap in the order of adding. */
  readonly order: number;
  readonly key: Key;
}

/**
 * Finds the entry of a table that is due first.
 *
 * Only the table is saved, and the heap is an index of it. When a key is removed or its time changes, also by a
 * rollback, its old entry stays in the heap, and is skipped when it reaches the top.
 */
export class Schedule<Value> {
  readonly #table: Table<Value>;
  readonly #dueTime: (value: Value) => number;
  #heap: HeapEntry[] = [];
  #order = 0;

  constructor(table: Table<Value>, dueTime: (value: Value) => number) {
    this.#table = table;
    this.#dueTime = dueTime;
    table.restoreListeners.push((key) => this.update(key));
    this.#rebuild();
  }

  /** Puts a key into the heap at its current due time. Call this when the key is new, or its time has changed. */
  update(key: Key): void {
    if (this.#heap.length > 2 * this.#table.size + SPARE_HEAP_ENTRIES) this.#rebuild();
    else this.#push(key);
  }

  earliest(): HeapEntry | undefined {
    while (this.#heap.length > 0 && this.#timeOf(this.#heap[0].key) !== this.#heap[0].time) this.#pop();
    return this.#heap[0];
  }

  #timeOf(key: Key): number | undefined {
    const value = this.#table.peek(key);
    return value === undefined ? undefined : this.#dueTime(value);
  }

  #rebuild(): void {
    this.#heap = [];
    for (const key of this.#table.keys()) this.#push(key);
  }

  #push(key: Key): void {
    const heap = this.#heap;
    const added = { time: this.#timeOf(key) as number, order: this.#order++, key };
    let index = heap.length;
    for (let parent = (index - 1) >> 1; index > 0 && precedes(added, heap[parent]); parent = (index - 1) >> 1) {
      heap[index] = heap[parent];
      index = parent;
    }
    heap[index] = added;
  }

  #pop(): void {
    const heap = this.#heap;
    const last = heap.pop() as HeapEntry;
    if (heap.length === 0) return;
    let index = 0;
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child++;
      if (!precedes(heap[child], last)) break;
      heap[index] = heap[child];
      index = child;
    }
    heap[index] = last;
  }
}

function precedes(a: HeapEntry, b: HeapEntry): boolean {
  return a.time < b.time || (a.time === b.time && a.order < b.order);
}
