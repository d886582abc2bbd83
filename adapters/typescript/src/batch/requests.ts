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
  max_time?: number;
}

export type Request =
  | Tuples
  | { command: "prepare" | "heartbeat" | "flush" | "finish" | "activate" | "deactivate" | "checkpoint" | "timers" }
  | { command: "tick"; seconds: number }
  | { command: "watermark"; time: number; reset?: boolean }
  | { command: "restore"; entries?: Entries }
  | { command: "next"; count: number }
  | { command: "ack" | "fail"; ids: number[] };

/** Answers the host's requests. There is one implementation for bolts and one for spouts. */
export interface Handler {
  /** Performs a request, and returns the keys to add to its `sync` answer. */
  answer(request: Request): Promise<object>;
  /** Resolves when all concurrent calls of `process` have ended. */
  drain?(): Promise<void>;
  /** Interrupts a waiting spout. `forGood` means that the host has gone, so the spout must not wait again. */
  interrupt?(forGood: boolean): void;
}
