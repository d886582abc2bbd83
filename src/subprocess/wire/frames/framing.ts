import { ProtocolFault, quote } from "../fault.ts";
import type { Message } from "../message.ts";

/** The size limit of one frame. The same limit applies to the stray output between two frames. */
export const MAX_FRAME_BYTES = 128 * 1024 * 1024;

/**
 * One way of splitting a child's output into frames. A framing remembers how far it has searched, so that it does not
 * search the same bytes again when more arrive.
 */
export interface Framing {
  /**
   * Passes the message or stray output at the start of `pending` to `sink`, and returns the number of bytes that it
   * used. Returns 0 if more bytes must arrive first. One call passes on at most one message.
   */
  cut(pending: Buffer, sink: FrameSink): number;
}

export interface FrameSink {
  message(message: Message): void;
  /** Receives stray output, which is text on the child's stdout that is not part of the protocol, such as a `print`. */
  strayOutput(bytes: Buffer): void;
  /** Receives a classic frame that had its `end` line but no message before it. */
  emptyFrame(bytes: Buffer): void;
}

export function oversizeFault(what: string, bytes: Buffer): ProtocolFault {
  return new ProtocolFault(`sent ${what} past the limit of ${MAX_FRAME_BYTES / 2 ** 20} MiB: ${quote(bytes)}`);
}
