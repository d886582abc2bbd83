import { isUtf8 } from "node:buffer";

/** The most bytes of a child's output that an error message quotes. */
export const QUOTED_BYTES = 200;

/**
 * Thrown when a child has broken the protocol, so that its task must end. The message completes a sentence that starts
 * with the task's name, as in "sent broken JSON".
 */
export class ProtocolFault extends Error {
  /** True if restarting the task cannot help, because the same error would happen again. */
  readonly fatal: boolean;

  constructor(message: string, { fatal = false } = {}) {
    super(message);
    this.name = "ProtocolFault";
    this.fatal = fatal;
  }
}

/** Returns the first bytes of some output as one quoted line that is safe to print in a terminal. */
export function quote(bytes: Buffer, length = bytes.length): string {
  const head = bytes.subarray(0, QUOTED_BYTES);
  const text = isUtf8(head)
    ? head.toString().replace(/\p{Cc}/gu, escapeByte)
    : head.toString("latin1").replace(/[^ -~]/g, escapeByte);
  return length > head.length ? `\`${text}…\` (${length} bytes)` : `\`${text}\``;
}

function escapeByte(character: string): string {
  return character === "\n" ? "\\n" : `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`;
}
