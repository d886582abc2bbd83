import type { Value } from "../decode/value.ts";
import { schemaProblem } from "../schemas.ts";
import type { Message, Role } from "./message.ts";

/**
 * The most tuple ids that a checker remembers, to limit its memory. Beyond this number, the protocol rules that depend
 * on the ids are not checked.
 */
export const MAX_REMEMBERED_IDS = 1_000_000;

/** Thrown when a message breaks a rule. */
export class RuleError extends Error {
  readonly rule: string;

  constructor(rule: string, problem: string) {
    super(problem);
    this.rule = rule;
  }
}

/**
 * Checks the messages of one protocol, after the handshake. Each method throws a `RuleError` for the first rule that
 * the message breaks.
 */
export interface ProtocolChecker {
  checkHostMessage(message: Message): void;
  /** Checks a bare list from the host, which is how the classic protocol sends task ids. */
  checkHostList(list: Value[]): void;
  checkChildMessage(message: Message): void;
}

export function checkSchema(rule: string, file: string, name: string, data: unknown): void {
  const problem = schemaProblem(file, name, data);
  if (problem !== undefined) throw new RuleError(rule, problem);
}

export function checkCommand(rule: string, role: Role, commands: readonly string[], { command }: Message): string {
  if (command !== undefined && commands.includes(command)) return command;
  throw new RuleError(rule, `its command is none of a ${role}'s: ${commands.join(", ")}`);
}

/**
 * Checks that an emit has as many values as its stream has fields. `outputs` is undefined if the handshake declared no
 * streams.
 */
export function checkWidth(
  outputs: Record<string, string[]> | undefined,
  named: string | undefined,
  count: number,
  { length }: Value[],
): void {
  if (outputs === undefined) {
    if (length > 0 && length % count !== 0) throw new RuleError("C13", `${length} values do not make ${count} tuples`);
    return;
  }
  const stream = named ?? "default";
  if (!Object.hasOwn(outputs, stream))
    throw new RuleError("C13", `the stream ${JSON.stringify(stream)} is not declared`);
  const expected = count * outputs[stream].length;
  if (length !== expected) {
    throw new RuleError("C13", `it has ${length} values, where ${count} × [${outputs[stream]}] takes ${expected}`);
  }
}

/** The ids of the inputs that a bolt has received, and has not yet acked or failed. */
export class HeldInputs<Id> {
  #ids: Set<Id> | undefined = new Set();

  add(ids: Iterable<Id>): void {
    for (const id of ids) this.#ids?.add(id);
    if (this.#ids !== undefined && this.#ids.size > MAX_REMEMBERED_IDS) this.#ids = undefined;
  }

  anchor(ids: Iterable<Id>): void {
    if (this.#ids === undefined) return;
    for (const id of ids) {
      if (!this.#ids.has(id)) throw new RuleError("C23", `it anchors to ${id}, which is settled or was never sent`);
    }
  }

  settle(ids: Iterable<Id>): void {
    if (this.#ids === undefined) return;
    for (const id of ids) {
      if (!this.#ids.delete(id)) throw new RuleError("C21", `the input ${id} is already settled, or was never sent`);
    }
  }
}
