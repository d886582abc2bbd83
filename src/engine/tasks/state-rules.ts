// The uses of state that cannot be exact. Each ends the run with a message that says what to change.
import { duration } from "../../base/number-text.ts";
import type { Bolt } from "../../model/topology.ts";

/** Why this bolt may not use `state`, or undefined if it may. `isAfterCommit`: it gets its input only at checkpoints. */
export function whyNoState({ name, inputs }: Bolt, isAfterCommit: boolean, tasks: number): string | undefined {
  if (isAfterCommit) {
    return `${name} uses state, but it is an after_commit bolt or is fed by one, so a rollback would have to repeat that bolt's work. Keep the state in a bolt that comes before.`;
  }
  const unnamed = inputs.find((input) => !input.groupingNamed);
  if (tasks === 1 || !unnamed) return undefined;
  return `${name} uses state and has ${tasks} tasks, but its input from ${unnamed.from} names no grouping, so each task would hold part of every key. Add "grouping: fields" with the key's fields, or "grouping: shuffle" if that is what you want.`;
}

export function whyNoHolding({ name, timeoutMs }: Bolt): string {
  return `${name} has held its tuples for its whole timeout of ${duration(timeoutMs)}. This topology uses state, and no checkpoint can include a tuple that a bolt holds, so they cannot wait for the end of the input. Ack each one and keep what you need in state, or settle them in flush; if it is only slow, raise "timeout".`;
}

export function whyNoDrain({ name, timeoutMs }: Bolt): string {
  return `the run cannot drain, because ${name} keeps holding tuples past its timeout of ${duration(timeoutMs)}. The work since the last checkpoint is not saved. If it waits for more tuples, settle them in flush; if something that it needs is down, run again when that is back.`;
}
