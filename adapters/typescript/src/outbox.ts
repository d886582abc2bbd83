import type { Dialect } from "./values/snapshot.ts";

/** An input's id is a number under the batch protocol, and text under the classic protocol. */
export type InputId = number | string;

/** Refers to all inputs of a batch by their consecutive ids. */
export class IdRange {
  readonly first: number;
  readonly count: number;

  constructor(first: number, count: number) {
    this.first = first;
    this.count = count;
  }
}

/**
 * Says what an emit is anchored to: one input, or several. An empty list means that the tuple is untracked. Null means
 * that the emit has no input.
 */
export type Anchor = InputId | readonly InputId[] | IdRange | null;

/** Describes where an emitted tuple goes, and how many values it has. */
export interface Route {
  readonly stream: string;
  readonly width: number;
  readonly task: number | undefined;
  readonly needTaskIds: boolean;
}

/**
 * Holds the emits, acks and fails that wait to be sent to the host. Each protocol has an implementation. `boltEmit`
 * takes a tuple as the `route.width` items of `values` that begin at index `start`. The caller must already have copied
 * those values with `snapshot`.
 */
export interface Outbox {
  readonly dialect: Dialect;
  /** Sends a message now. */
  send(message: object): void;
  /** Sends what the methods below have gathered. */
  flush(): void;
  boltEmit(route: Route, values: readonly unknown[], start: number, anchor: Anchor): void;
  /** Acks `count` inputs with consecutive ids, starting with `first`. */
  ack(first: InputId, count: number): void;
  fail(ids: readonly InputId[], error: string | undefined): void;
}

/** Receives a spout's emits, and is told when the spout waits. Each protocol has its own implementation. */
export interface SpoutOutbox {
  /** Adds a tuple. `id` is the spout's own id for it, or undefined if the spout gave none. */
  emit(route: Route, values: readonly unknown[], id: unknown, tracked: boolean): void;
  /** Reports that a call of `nextTuple` has ended. At that point the spout's state reflects all its emits. */
  betweenCalls?(): void;
  /** Reports that the spout has started or stopped waiting on its source during a `next` request. */
  setWaiting(waiting: boolean): void;
}
