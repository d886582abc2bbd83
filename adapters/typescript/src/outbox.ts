import type { Dialect } from "./values/snapshot.ts";

/** A number on the batch protocol, and text on the classic one. */
export type InputId = number | string;

/** The inputs of a whole batch. */
export class IdRange {
  readonly first: number;
  readonly count: number;

  constructor(first: number, count: number) {
    this.first = first;
    this.count = count;
  }
}

/** One input, several (where none means untracked), or null for an emit that has no input. */
export type Anchor = InputId | readonly InputId[] | IdRange | null;

/** Where an emitted tuple goes. */
export interface Route {
  readonly stream: string;
  readonly width: number;
  readonly task: number | undefined;
  readonly needTaskIds: boolean;
}

/** The way to the host under either protocol. A tuple is `route.width` snapshots in `values`, from `start`. */
export interface Outbox {
  readonly dialect: Dialect;
  /** Sends a message now. */
  send(message: object): void;
  /** Sends what the methods below have gathered. */
  flush(): void;
  boltEmit(route: Route, values: readonly unknown[], start: number, anchor: Anchor): void;
  /** The ids run on from `first`. */
  ack(first: InputId, count: number): void;
  fail(ids: readonly InputId[], error: string | undefined): void;
}

/** Carries a spout's tuples and waits, which the two protocols treat differently. */
export interface SpoutOutbox {
  /** `id` is the component's own, if it gave one. */
  emit(route: Route, values: readonly unknown[], id: unknown, tracked: boolean): void;
  /** A call of `nextTuple` has ended, so its emits agree with the spout's state. */
  betweenCalls?(): void;
  /** The spout has begun, or ceased, to hold a turn open while it waits on its source. */
  setWaiting(waiting: boolean): void;
}
