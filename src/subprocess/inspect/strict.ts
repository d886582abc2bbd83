import { printableLines } from "../../base/printable.ts";
import type { WireObserver } from "../wire/observer.ts";
import type { Role } from "./checks/message.ts";
import { Monitor } from "./checks/monitor.ts";
import { ConversationReader, type Serializer } from "./decode/conversation-reader.ts";
import { type Rule, ruleNamed } from "./rules.ts";

export interface StrictOptions {
  readonly role: Role;
  readonly serializer?: Serializer;
  /** Called once for each rule that is broken, with the message that broke it. */
  readonly onViolation: (message: string, strength: Rule["strength"]) => void;
}

/**
 * Returns an observer that checks every message to and from one child process against the protocol's schemas and rules.
 */
export function strictObserver({ role, serializer, onViolation }: StrictOptions): WireObserver {
  const monitor = new Monitor(role);
  const reported = new Set<string>();
  const reader = new ConversationReader(serializer, (from, frame) => {
    const violation = monitor.check(from, frame);
    if (violation === undefined || reported.has(violation.rule)) return;
    reported.add(violation.rule);
    const { name, page, text, strength } = ruleNamed(violation.rule);
    onViolation(
      printableLines(`the ${from} sent ${violation.problem}\nThat breaks rule ${name} of ${page}: ${text}`),
      strength,
    );
  });
  return {
    toChild: (bytes) => reader.push("host", bytes),
    fromChild: (bytes) => reader.push("child", bytes),
    // Half a frame at the end breaks no rule: the child may have been killed, and the host reports how it ended.
    ended: () => {},
  };
}
