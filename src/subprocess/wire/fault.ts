import { isUtf8 } from "node:buffer";

/** How many bytes an error message quotes. */
export const QUOTED_BYTES = 200;

/** A child broke the protocol, so its task must end. The message reads on from the task's name. */
export class ProtocolFault extends Error {
  /** A restart cannot help. */
  readonly fatal: boolean;

  constructor(message: string, { fatal = false } = {}) {
    super(message);
    this.name = "ProtocolFault";
    this.fatal = fatal;
  }
}

/** The start of some bytes, as one line that is safe to print. */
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
