// Converts keys and values to and from the text that the host stores. The first character of the text is a tag: `s` for
// text, `n` for a number, and `j` for a JSON tree. A new format must use a new tag. In a tree, each array holds the
// name of a kind followed by the value's parts, as in `["Set", 1, 2]`.
import { Float } from "../values/value.ts";

/** A class whose instances may be kept in state. */
export type StateClass = abstract new (...args: never[]) => object;

const TYPED_ARRAYS = [
  ...[Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array],
  ...[Float32Array, Float64Array, BigInt64Array, BigUint64Array],
];
const BUILT_IN = [Object, Array, Map, Set, Date, RegExp, Float, Buffer, ArrayBuffer, ...TYPED_ARRAYS];
/** This is the stored type name of an object that has no prototype. No class can have this name. */
const BARE = "";

export class StoredText {
  readonly #kinds = new Map<object | null, string>([[null, BARE]]);
  readonly #prototypes = new Map<string, object | null>([[BARE, null]]);

  constructor(classes: readonly StateClass[]) {
    // The name of `Float` is written out, because a bundler may rename that class and the name is stored.
    for (const type of BUILT_IN) this.#learn(type === Float ? "Float" : type.name, type.prototype);
    for (const type of new Set(classes)) {
      checkSavable(type);
      if (this.#prototypes.has(`.${type.name}`)) throw new TypeError(`Two stateClasses are named "${type.name}".`);
      this.#learn(`.${type.name}`, type.prototype);
    }
  }

  /** Returns the text of a value. If the value cannot be saved, it throws a `TypeError` that says why. */
  encode(value: unknown): string {
    if (typeof value === "string" && value.isWellFormed()) return `s${value}`;
    if (typeof value === "number" && !Object.is(value, -0)) return `n${value}`;
    return `j${JSON.stringify(this.#toTree(value, new Map()))}`;
  }

  decode(text: string): unknown {
    if (text[0] === "s") return text.slice(1);
    if (text[0] === "n") return Number(text.slice(1));
    if (text[0] === "j") return this.#fromTree(JSON.parse(text.slice(1)), []);
    throw new Error("The saved state was written by another adapter, or a later one. Run with --fresh to start over.");
  }

  /**
   * Returns a deep copy of a value, equal to `decode(encode(value))`. It makes no text for containers, and so is
   * several times faster.
   */
  copy(value: unknown, copies?: Map<object, object>): unknown {
    if (typeof value !== "object" || value === null) return value;
    const known = copies?.get(value);
    if (known !== undefined) return known;
    const prototype = Object.getPrototypeOf(value);
    const kind = this.#kinds.get(prototype);
    const container = kind === undefined ? undefined : emptyContainer(kind, prototype);
    const copy = container ?? (this.decode(this.encode(value)) as object);
    const seen = (copies ?? new Map()).set(value, copy);
    if (container)
      fill(
        container,
        Array.from(partsOf(value), (part) => this.copy(part, seen)),
      );
    return copy;
  }

  #learn(kind: string, prototype: object): void {
    this.#kinds.set(prototype, kind);
    this.#prototypes.set(kind, prototype);
  }

  #toTree(value: unknown, seen: Map<object, number>): unknown {
    if (value === null || typeof value === "string" || typeof value === "boolean") return value;
    if (Object.is(value, -0)) return ["number", "-0"];
    if (typeof value === "number") return Number.isFinite(value) ? value : ["number", String(value)];
    if (typeof value === "bigint" || value === undefined) return [typeof value, String(value)];
    if (typeof value !== "object") throw new TypeError(`it holds a ${typeof value}. Keep only data in state`);
    if (seen.has(value)) return ["same", seen.get(value)];
    seen.set(value, seen.size);
    const kind = this.#kinds.get(Object.getPrototypeOf(value));
    if (kind === undefined) {
      const advice = "Keep plain data, or list a class of your own in stateClasses";
      throw new TypeError(`it holds an instance of ${value.constructor?.name || "a class"}. ${advice}`);
    }
    const tree: unknown[] = [kind];
    for (const part of partsOf(value)) tree.push(this.#toTree(part, seen));
    return tree;
  }

  #fromTree(tree: unknown, seen: unknown[]): unknown {
    if (!Array.isArray(tree)) return tree;
    const [kind, first] = tree;
    if (kind === "number") return Number(first);
    if (kind === "bigint") return BigInt(first);
    if (kind === "undefined") return undefined;
    if (kind === "same") return seen[first];
    const prototype = this.#prototypes.get(kind);
    if (prototype === undefined) {
      throw new Error(`The saved state holds an instance of ${kind.slice(1)}. List that class in stateClasses.`);
    }
    const readParts = () => tree.slice(1).map((part) => this.#fromTree(part, seen));
    // Create a container before its parts, because a part may refer back to the container.
    const container = emptyContainer(kind, prototype);
    const value = container ?? leaf(kind, readParts() as string[]);
    seen.push(value);
    if (container) fill(container, readParts());
    return value;
  }
}

/** Throws for a class that has private members or extends a built-in. Only an instance's own properties are saved. */
function checkSavable(type: StateClass): void {
  for (let ancestor = type; ancestor !== Function.prototype; ancestor = Object.getPrototypeOf(ancestor)) {
    if (/\.#[\p{ID_Start}_$]|\{\s*\[native code\]\s*\}$/u.test(String(ancestor))) {
      throw new TypeError(`${type.name} cannot be in stateClasses: it has #private members or extends a built-in.`);
    }
  }
}

/** Returns the parts that are saved for an object. For a map or a plain object, keys and values alternate. */
export function partsOf(value: object): Iterable<unknown> {
  if (Array.isArray(value) || value instanceof Set) return value;
  if (value instanceof Date || value instanceof Float) return [value.valueOf()];
  if (value instanceof RegExp) return [value.source, value.flags];
  if (value instanceof ArrayBuffer) return [Buffer.from(value).toString("base64")];
  if (ArrayBuffer.isView(value))
    return [Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("base64")];
  const parts: unknown[] = [];
  for (const [key, item] of value instanceof Map ? value : Object.entries(value)) parts.push(key, item);
  return parts;
}

/** Puts parts into an empty container. */
export function fill(container: object, parts: readonly unknown[]): void {
  for (let i = 0; i < parts.length; ) {
    if (Array.isArray(container)) container.push(parts[i++]);
    else if (container instanceof Set) container.add(parts[i++]);
    else if (container instanceof Map) container.set(parts[i++], parts[i++]);
    else setOwn(container, parts[i++] as string, parts[i++]);
  }
}

/** Defines a property. Unlike an assignment, this runs no setter, not even the setter of `__proto__`. */
function setOwn(owner: object, name: string, value: unknown): void {
  // An assignment is much faster, and it is safe if no prototype has the name.
  if (!(name in owner)) (owner as Record<string, unknown>)[name] = value;
  else Object.defineProperty(owner, name, { value, writable: true, enumerable: true, configurable: true });
}

function emptyContainer(kind: string, prototype: object | null): object | undefined {
  if (kind === "Array") return [];
  if (kind === "Map") return new Map();
  if (kind === "Set") return new Set();
  return kind === "Object" || kind === BARE || kind.startsWith(".") ? Object.create(prototype) : undefined;
}

function leaf(kind: string, [content, flags]: string[]): object {
  if (kind === "Date") return new Date(content);
  if (kind === "Float") return new Float(content);
  if (kind === "RegExp") return new RegExp(content, flags);
  const bytes = Buffer.from(content, "base64");
  if (kind === "Buffer") return bytes;
  const { buffer } = Uint8Array.from(bytes);
  const View = TYPED_ARRAYS.find(({ name }) => name === kind);
  return View ? Reflect.construct(View, [buffer]) : buffer;
}
