import { ProtocolFault, quote } from "../fault.ts";
import { Message } from "../message.ts";
import { FRAME_HEADER_BYTES, FRAME_MARK } from "../syntax.ts";
import { type FrameSink, type Framing, MAX_FRAME_BYTES, oversizeFault } from "./framing.ts";

/** The batch protocol's msgpack framing. A frame is the byte `FRAME_MARK`, a 32-bit length and one msgpack map. */
export class BatchMsgpackFraming implements Framing {
  cut(pending: Buffer, sink: FrameSink): number {
    if (pending[0] !== FRAME_MARK) return cutStray(pending, sink);
    if (pending.length < FRAME_HEADER_BYTES) return 0;
    const length = pending.readUInt32BE(1);
    if (length > MAX_FRAME_BYTES) {
      if (isText(pending.subarray(1, FRAME_HEADER_BYTES))) return cutStray(pending, sink);
      throw oversizeFault(`a frame of ${length} bytes,`, pending);
    }
    const end = FRAME_HEADER_BYTES + length;
    if (pending.length < end) return 0;
    const message = new Message("msgpack", "batch", pending.subarray(FRAME_HEADER_BYTES, end));
    if (message.broken) throw message.brokenFault();
    if (message.length < length) {
      throw new ProtocolFault(`sent a frame that goes on after its message: ${quote(pending.subarray(0, end))}`);
    }
    sink.message(message);
    return end;
  }
}

function cutStray(pending: Buffer, sink: FrameSink): number {
  const mark = pending.indexOf(FRAME_MARK, 1);
  const stray = mark < 0 ? pending : pending.subarray(0, mark);
  sink.strayOutput(stray);
  return stray.length;
}

/**
 * Whether the four bytes after a frame mark show that the mark was only printed text. The mark is the letter "Á" in
 * Latin-1. When a child prints that letter, more text or the next frame follows it, instead of a length.
 */
function isText(header: Buffer): boolean {
  return header.includes(FRAME_MARK) || (header[0] < 0x7f && header.every((byte) => byte >= 0x09));
}
