import { RuleError } from "./checker.ts";
import type { Message, Role } from "./message.ts";

const LONE_SURROGATE = /\p{Surrogate}/u;

/** Checks those rules of protocol/state.md that can be judged from the messages alone. */
export class StateChecker {
  readonly #role: Role;
  #hasAnnouncedState = false;
  /** Whether the child has sent a `state` message with `more: true`, so that more of the same changes must follow. */
  #inSet = false;
  /** Whether a spout has emitted since it last sent a complete set of state changes. */
  #hasUnsavedEmits = false;

  constructor(role: Role) {
    this.#role = role;
  }

  /**
   * Checks a child's message against the state rules. `request` is the command of the request that the child is
   * answering, if any.
   */
  checkChildMessage(message: Message, request: string | undefined): void {
    const { command, entries } = message;
    if (command === "state" && entries === undefined) {
      if (this.#hasAnnouncedState) throw new RuleError("S5", "it is the second notice");
      this.#hasAnnouncedState = true;
    } else if (command === "state" && entries !== undefined) {
      this.#inSet = message.more === true;
      this.#hasUnsavedEmits &&= this.#inSet;
      checkEntries(entries);
      if (this.#role === "bolt" && request !== "checkpoint") throw new RuleError("S7", "no checkpoint asked for it");
      if (!this.#hasAnnouncedState && entries.length > 0) throw new RuleError("S5", "no notice came first");
    } else if (command === "emit") {
      this.#hasUnsavedEmits = this.#role === "spout" && this.#hasAnnouncedState;
    } else if (command === "sync" || command === "waiting") {
      if (message.stateful) throw new RuleError("S5", "it says stateful");
      if (this.#inSet) throw new RuleError("S6", "the last state message promised more");
      if (this.#hasUnsavedEmits) throw new RuleError("S11", "no set of changes has followed the emits");
    }
  }
}

function checkEntries(entries: readonly (string | null)[]): void {
  if (entries.length % 2 === 1) throw new RuleError("S6", "its entries are not pairs");
  if (entries.some((text, at) => text === null && at % 2 === 0)) throw new RuleError("S6", "a key is null");
  if (entries.some((text) => LONE_SURROGATE.test(text ?? "")))
    throw new RuleError("S6", "an entry is not valid Unicode");
}
