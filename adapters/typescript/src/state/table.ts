import { inspect } from "node:util";
import { checkedKey, isObjectKey, type Key, sharedKey } from "./keys.ts";
import { overwrite } from "./overwrite.ts";
import type { StoredText } from "./stored-text.ts";

/**
 * `UNREAD` is the value of a cell whose saved text has not been decoded yet. `ABSENT` is the value of a deleted key.
 */
const UNREAD = Symbol("unread");
const ABSENT = Symbol("absent");

/**
 * Holds one entry of a table. `slot` is the key under which the table's `Map` stores this cell. It is the entry's key
 * if that is a primitive, and the cell itself if the entry's key is an object.
 */
class Cell {
  readonly key: Key;
  readonly slot: unknown;
  value: unknown = ABSENT;
  /** The text of the value at the last checkpoint, or null if the key was not saved. */
  saved: string | null = null;
  touched = false;

  constructor(key: Key) {
    this.key = key;
    this.slot = isObjectKey(key) ? this : key;
  }
}

/**
 * A table is a map that knows which keys may have changed since the last checkpoint. These "touched" keys are those
 * that were set or deleted, and those whose value is an object that a caller has read.
 */
export class Table<Value = unknown> {
  /** While this is true, the caller may keep the objects that it gets. Each checkpoint then checks them for changes. */
  callerMayKeep = false;
  /** These are called for each key whose value a restore has replaced. */
  readonly restoreListeners: ((key: Key) => void)[] = [];
  readonly #text: StoredText;
  /** This is false if the host saves no state. The table then keeps no list of touched keys. */
  readonly #tracking: boolean;
  readonly #cells = new Map<unknown, Cell>();
  readonly #objectCells = new Map<string, Cell>();
  /** The cells of keys that the last checkpoint has, but that were deleted since. The map's keys are the keys' text. */
  readonly #deleted = new Map<string, Cell>();
  /** The objects that the component may have kept a reference to. */
  readonly #kept = new Map<Cell, unknown>();
  #touched: Cell[] = [];
  /** The cell that `get` found last. It saves the second look-up in `set(key, get(key) + 1)`. */
  #recent: Cell | undefined;

  constructor(text: StoredText, tracking: boolean) {
    this.#text = text;
    this.#tracking = tracking;
  }

  get size(): number {
    return this.#cells.size;
  }

  has(key: unknown): boolean {
    return this.#find(key) !== undefined;
  }

  get(key: unknown): Value | undefined {
    const cell = this.#find(key);
    this.#recent = cell;
    return cell === undefined ? undefined : this.#handOut(cell);
  }

  /** Reads a value without marking its key as possibly changed. The caller must not change the value. */
  peek(key: unknown): Value | undefined {
    const cell = this.#find(key);
    return cell && (this.#read(cell) as Value);
  }

  set(key: unknown, value: Value): void {
    const recent = this.#recent;
    const cell = recent !== undefined && recent.slot === key ? recent : (this.#find(key) ?? this.#add(key));
    cell.value = value;
    if (!cell.touched) this.#touch(cell);
    if (this.callerMayKeep) this.#keep(cell);
  }

  delete(key: unknown): boolean {
    const cell = this.#find(key);
    if (cell === undefined) return false;
    this.#touch(cell);
    this.#remove(cell);
    if (cell.saved !== null) this.#deleted.set(this.#text.encode(cell.key), cell);
    return true;
  }

  /** Returns the stored text of a key. Two keys have the same text only if they are equal. */
  textOf(key: Key): string {
    return this.#text.encode(key);
  }

  /** Returns a deep copy of anything that a table can save. */
  copy(value: unknown): unknown {
    return this.#text.copy(value);
  }

  *keys(): Generator<Key, undefined> {
    for (const cell of this.#cells.values()) yield sharedKey(cell.key);
  }

  *entries(): Generator<[Key, Value], undefined> {
    for (const cell of this.#cells.values()) yield [sharedKey(cell.key), this.#handOut(cell)];
  }

  /**
   * Marks values that the component keeps a reference to, so that every checkpoint checks them for changes. It marks
   * each value that is in `references` and was read or set since the last checkpoint.
   */
  noteKept(references: ReadonlySet<unknown>): void {
    for (const cell of this.#touched)
      if (typeof cell.value === "object" && references.has(cell.value)) this.#keep(cell);
  }

  /** Adds the changed entries to `entries`. Returns a function that records them as saved. */
  collectChanges(prefix: string, entries: (string | null)[]): () => void {
    for (const cell of this.#kept.keys()) this.#touch(cell);
    const cells = this.#touched;
    const texts = cells.map((cell) => this.#encodeValue(cell));
    for (const [i, cell] of cells.entries()) {
      if (texts[i] !== cell.saved) entries.push(prefix + this.#text.encode(cell.key), texts[i]);
    }
    return () => {
      for (const [i, cell] of cells.entries()) cell.saved = texts[i];
      for (const cell of this.#kept.keys()) this.#keep(cell);
      this.#untouchAll();
    };
  }

  /** Forgets every change since the last checkpoint. */
  rollBack(): void {
    for (const cell of this.#kept.keys()) this.#touch(cell);
    for (const cell of this.#touched) this.#reset(cell);
    this.#untouchAll();
  }

  /**
   * Adds one stored entry to the saved state. Call `rollBack` first, because the table must have no unsaved changes.
   */
  load(keyText: string, valueText: string | null): void {
    const key = this.#text.decode(keyText);
    const cell = this.#find(key) ?? this.#add(key);
    cell.saved = valueText;
    this.#reset(cell);
  }

  #find(key: unknown): Cell | undefined {
    if (typeof key !== "object") return this.#cells.get(key);
    const checked = checkedKey(key);
    return isObjectKey(checked) ? this.#objectCells.get(this.#text.encode(checked)) : this.#cells.get(checked);
  }

  #add(key: unknown): Cell {
    const checked = checkedKey(key);
    const cell = (this.#deleted.size > 0 && this.#deleted.get(this.#text.encode(checked))) || new Cell(checked);
    this.#insert(cell);
    return cell;
  }

  #insert(cell: Cell): void {
    this.#cells.set(cell.slot, cell);
    if (cell.slot === cell) this.#objectCells.set(this.#text.encode(cell.key), cell);
  }

  #remove(cell: Cell): void {
    this.#cells.delete(cell.slot);
    if (cell.slot === cell) this.#objectCells.delete(this.#text.encode(cell.key));
    cell.value = ABSENT;
    this.#recent = undefined;
  }

  #read(cell: Cell): unknown {
    if (cell.value === UNREAD) cell.value = this.#text.decode(cell.saved as string);
    return cell.value;
  }

  #handOut(cell: Cell): Value {
    if (typeof cell.value === "number") return cell.value as Value;
    const value = this.#read(cell);
    if (typeof value === "object") {
      this.#touch(cell);
      if (this.callerMayKeep) this.#keep(cell);
    }
    return value as Value;
  }

  #touch(cell: Cell): void {
    if (!cell.touched && this.#tracking) this.#touched.push(cell);
    cell.touched = true;
  }

  #untouchAll(): void {
    for (const cell of this.#touched) cell.touched = false;
    this.#touched = [];
    this.#deleted.clear();
  }

  #keep(cell: Cell): void {
    if (typeof cell.value === "object" && cell.value !== null) this.#kept.set(cell, cell.value);
    else this.#kept.delete(cell);
  }

  #reset(cell: Cell): void {
    if (cell.saved === null) {
      if (this.#cells.get(cell.slot) === cell) this.#remove(cell);
      this.#kept.delete(cell);
      return;
    }
    if (cell.value === ABSENT) this.#insert(cell);
    cell.value = UNREAD;
    if (this.#kept.has(cell)) cell.value = overwrite(this.#kept.get(cell), this.#read(cell));
    for (const listener of this.restoreListeners) listener(sharedKey(cell.key));
  }

  #encodeValue({ key, value }: Cell): string | null {
    try {
      return value === ABSENT ? null : this.#text.encode(value);
    } catch (error) {
      throw new TypeError(`Cannot save the state under the key ${inspect(key)}: ${(error as Error).message}.`);
    }
  }
}
