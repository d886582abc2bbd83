import { type FrameSink, type Framing, MAX_FRAME_BYTES, oversizeFault } from "./framing.ts";

const EMPTY: Buffer = Buffer.alloc(0);
/** The most bytes that may wait for the end of their frame: the largest frame, plus room for its header or end line. */
const MAX_PENDING_BYTES = MAX_FRAME_BYTES + 8;

/**
 * Collects a child's output and passes it on one frame at a time. The reader never overwrites bytes that it has passed
 * on, so the receiver may keep them.
 */
export class FrameReader {
  #framing: Framing;
  readonly #sink: FrameSink;
  #store = EMPTY;
  #start = 0;
  #end = 0;
  #strayBytes = 0;
  #stopped = false;

  constructor(framing: Framing, sink: FrameSink) {
    this.#framing = framing;
    this.#sink = {
      message: (message) => {
        this.#strayBytes = 0;
        sink.message(message);
      },
      strayOutput: (bytes) => {
        this.#strayBytes += bytes.length;
        if (this.#strayBytes > MAX_FRAME_BYTES) throw oversizeFault("stray output, with no message,", bytes);
        if (bytes.length > 0) sink.strayOutput(bytes);
      },
      emptyFrame: (bytes) => sink.emptyFrame(bytes),
    };
  }

  /** The bytes that have arrived but do not form a whole frame yet. */
  get pending(): Buffer {
    return this.#store.subarray(this.#start, this.#end);
  }

  /** Changes the framing, from the next byte on. It may be called from inside `sink.message`. */
  switchFraming(framing: Framing): void {
    this.#framing = framing;
  }

  push(chunk: Buffer): void {
    if (this.#stopped) return;
    this.#append(chunk);
    while (this.#start < this.#end && !this.#stopped) {
      const taken = this.#framing.cut(this.pending, this.#sink);
      if (taken === 0) break;
      this.#start += taken;
    }
    if (this.#start === this.#end || this.#stopped) this.#useBuffer(EMPTY, 0);
    if (this.#end - this.#start > MAX_PENDING_BYTES) throw oversizeFault("a frame", this.pending);
  }

  /** Makes the reader ignore all further output, including the rest of the chunk that is being processed. */
  stop(): void {
    this.#stopped = true;
  }

  #append(chunk: Buffer): void {
    if (this.#start === this.#end) {
      this.#useBuffer(chunk, chunk.length);
      return;
    }
    if (this.#end + chunk.length > this.#store.length) {
      const { pending } = this;
      const needed = pending.length + chunk.length;
      const store = Buffer.allocUnsafe(Math.max(needed, Math.min(needed * 2, MAX_PENDING_BYTES)));
      this.#useBuffer(store, pending.copy(store));
    }
    this.#end += chunk.copy(this.#store, this.#end);
  }

  #useBuffer(store: Buffer, length: number): void {
    this.#store = store;
    this.#start = 0;
    this.#end = length;
  }
}
