import type { Entries } from "../state/state-store.ts";
import type { Value } from "../values/value.ts";

export interface Tuples {
  command: "tuples";
  id: number;
  comp: string;
  stream: string;
  task: number;
  count: number;
  values: Value[];
}

export type Request =
  | Tuples
  | { command: "prepare" | "heartbeat" | "flush" | "finish" | "activate" | "deactivate" | "checkpoint" | "timers" }
  | { command: "tick"; seconds: number }
  | { command: "watermark"; time: number }
  | { command: "restore"; entries?: Entries }
  | { command: "next"; count: number }
  | { command: "ack" | "fail"; ids: number[] };

/** Answers the requests of one role. */
export interface Handler {
  /** Gives the optional keys of the request's `sync`. */
  answer(request: Request): Promise<object>;
  /** Resolves when no call is left running. */
  drain?(): Promise<void>;
  /** The host wants attention, or has gone for good. */
  interrupt?(forGood: boolean): void;
}
