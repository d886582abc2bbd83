import { ByteQueue } from "./byte-queue.ts";
import { writeToHost } from "./stdio-guard.ts";

/** Reading pauses when this many requests are waiting, so that a slow component puts backpressure on the host. */
const MAX_QUEUED = 64;

/** Removes one message from the queue, if a whole one has arrived. An array is the host's reply with task ids. */
export type Decoder<Request> = (bytes: ByteQueue) => Request | number[] | undefined;

/**
 * Reads frames from stdin and writes frames to stdout. Requests are handled in order. A reply with task ids is
 * delivered at once, even if earlier requests are still waiting.
 */
export class Channel {
  /** Resolves when the host has closed the pipe. */
  readonly ended: Promise<void>;
  /** Resolves if the host closes the pipe while an emit is still waiting for its task ids. */
  readonly endedWhileAsking: Promise<void>;
  readonly write = writeToHost;
  readonly #bytes = new ByteQueue();
  readonly #requests: unknown[] = [];
  readonly #askers: ((tasks: number[]) => void)[] = [];
  #decode: Decoder<unknown> | undefined;
  #hasEnded = false;
  #wake: (() => void) | undefined;
  #onEndWhileAsking: (() => void) | undefined;

  constructor() {
    this.endedWhileAsking = new Promise((resolve) => {
      this.#onEndWhileAsking = resolve;
    });
    this.ended = new Promise((resolve) => process.stdin.on("end", resolve).on("error", () => resolve()));
    this.ended.then(() => {
      this.#hasEnded = true;
      this.#advance();
    });
    process.stdin.on("data", (chunk: Buffer) => {
      this.#bytes.push(chunk);
      this.#advance();
    });
  }

  /**
   * Reads and returns only the first message, the handshake, or undefined if the input ends first. The bytes after it
   * stay undecoded, because they may use another codec.
   */
  async first<Message>(decode: (bytes: ByteQueue) => Message | undefined): Promise<Message | undefined> {
    for (;;) {
      const message = decode(this.#bytes);
      if (message !== undefined || this.#hasEnded) return message;
      await this.#arrival();
    }
  }

  /** Decodes all further input as it arrives. */
  decodeWith(decode: Decoder<unknown>): void {
    this.#decode = decode;
    this.#advance();
  }

  /** Calls `handle` for one request at a time, in order, until the input ends. */
  async serve<Request>(handle: (request: Request) => Promise<void>): Promise<void> {
    while (this.#requests.length > 0 || !this.#hasEnded) {
      if (this.#requests.length > 0) await handle(this.#requests.shift() as Request);
      else await this.#arrival();
    }
  }

  /** Resolves to the host's reply to the emit that has just asked for task ids. */
  taskIds(): Promise<number[]> {
    return new Promise((resolve) => {
      this.#askers.push(resolve);
      process.stdin.resume();
      this.#advance();
    });
  }

  #arrival(): Promise<void> {
    process.stdin.resume();
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  #advance(): void {
    for (let message = this.#decode?.(this.#bytes); message !== undefined; message = this.#decode?.(this.#bytes)) {
      if (Array.isArray(message)) this.#askers.shift()?.(message);
      else this.#requests.push(message);
    }
    if (this.#askers.length === 0 && this.#requests.length >= MAX_QUEUED) process.stdin.pause();
    if (this.#askers.length > 0 && this.#hasEnded) this.#onEndWhileAsking?.();
    this.#wake?.();
  }
}
