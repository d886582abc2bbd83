import { ProtocolFault, quote } from "../fault.ts";
import type { Message } from "../message.ts";

/** The most bytes in one frame, and the most stray output between two frames. */
export const MAX_FRAME_BYTES = 128 * 1024 * 1024;

/** One way of cutting a child's output into frames. It remembers how far it has searched, so no byte is searched twice. */
export interface Framing {
  /**
   * Reports what is at the front of `pending` and returns how many bytes that took up: 0 if more must arrive first. It
   * reports at most one message.
   */
  cut(pending: Buffer, sink: FrameSink): number;
}

export interface FrameSink {
  message(message: Message): void;
  /** Output that is no part of the protocol. */
  stray(bytes: Buffer): void;
  /** A classic frame that held text but no message. */
  emptyFrame(bytes: Buffer): void;
}

export function oversizeFault(what: string, bytes: Buffer): ProtocolFault {
  return new ProtocolFault(`sent ${what} past the limit of ${MAX_FRAME_BYTES / 2 ** 20} MiB: ${quote(bytes)}`);
}
