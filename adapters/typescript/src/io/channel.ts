import { ByteQueue } from "./byte-queue.ts";
import { writeToHost } from "./stdio-guard.ts";

/** Reading pauses when this many requests wait, so that a slow component holds its host back. */
const MAX_QUEUED = 64;

/** Takes one message off the queue, if a whole one is there. An array is a reply with task ids. */
export type Decoder<Request> = (bytes: ByteQueue) => Request | number[] | undefined;

/** Reads stdin: requests in order, and the task ids that may overtake them. */
export class Channel {
  /** Resolves when the host has closed the pipe. */
  readonly ended: Promise<void>;
  /** Resolves when the host has closed the pipe while it owes task ids. */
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

  /** Reads one message and nothing beyond it, since what follows may be in another format. */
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

  /** Hands over each request once the one before it is done, until the input ends. */
  async serve<Request>(handle: (request: Request) => Promise<void>): Promise<void> {
    while (this.#requests.length > 0 || !this.#hasEnded) {
      if (this.#requests.length > 0) await handle(this.#requests.shift() as Request);
      else await this.#arrival();
    }
  }

  /** The reply to the emit that has just asked for task ids. */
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
