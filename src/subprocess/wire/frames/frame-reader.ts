import { type FrameSink, type Framing, MAX_FRAME_BYTES, oversizeFault } from "./framing.ts";

const EMPTY: Buffer = Buffer.alloc(0);
/** Leaves space for a frame's delimiters. */
const MAX_PENDING_BYTES = MAX_FRAME_BYTES + 8;

/** Gathers a child's output and hands it on frame by frame. Bytes that were handed on are never written over. */
export class FrameReader {
  /** May be replaced from inside `sink.message`; the new one applies from the next byte. */
  framing: Framing;
  readonly #sink: FrameSink;
  #store = EMPTY;
  #start = 0;
  #end = 0;
  #strayRun = 0;
  #stopped = false;

  constructor(framing: Framing, sink: FrameSink) {
    this.framing = framing;
    this.#sink = {
      message: (message) => {
        this.#strayRun = 0;
        sink.message(message);
      },
      stray: (bytes) => {
        this.#strayRun += bytes.length;
        if (this.#strayRun > MAX_FRAME_BYTES) throw oversizeFault("stray output, with no message,", bytes);
        if (bytes.length > 0) sink.stray(bytes);
      },
      emptyFrame: (bytes) => sink.emptyFrame(bytes),
    };
  }

  /** What has arrived but is not yet a whole frame. */
  get pending(): Buffer {
    return this.#store.subarray(this.#start, this.#end);
  }

  push(chunk: Buffer): void {
    if (this.#stopped) return;
    this.#append(chunk);
    while (this.#start < this.#end && !this.#stopped) {
      const taken = this.framing.cut(this.pending, this.#sink);
      if (taken === 0) break;
      this.#start += taken;
    }
    if (this.#start === this.#end || this.#stopped) this.#adopt(EMPTY, 0);
    if (this.#end - this.#start > MAX_PENDING_BYTES) throw oversizeFault("a frame", this.pending);
  }

  /** Hands on nothing more, not even the rest of the current chunk. */
  stop(): void {
    this.#stopped = true;
  }

  #append(chunk: Buffer): void {
    if (this.#start === this.#end) {
      this.#adopt(chunk, chunk.length);
      return;
    }
    if (this.#end + chunk.length > this.#store.length) {
      const { pending } = this;
      const needed = pending.length + chunk.length;
      const store = Buffer.allocUnsafe(Math.max(needed, Math.min(needed * 2, MAX_PENDING_BYTES)));
      this.#adopt(store, pending.copy(store));
    }
    this.#end += chunk.copy(this.#store, this.#end);
  }

  #adopt(store: Buffer, length: number): void {
    this.#store = store;
    this.#start = 0;
    this.#end = length;
  }
}
