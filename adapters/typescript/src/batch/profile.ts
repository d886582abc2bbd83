import type { Codec } from "./codecs.ts";

/** Adds up the time spent in the user's code, in the codec and in writes, for `run --profile`. */
export class Profile {
  readonly #milliseconds = { user: 0, codec: 0, pipe: 0 };

  timeCodec(codec: Codec): Codec {
    return { ...codec, decode: this.#timed("codec", codec.decode), encode: this.#timed("codec", codec.encode) };
  }

  /**
   * Wraps `write` so that its time is measured separately. A write blocks under backpressure, and that wait must not
   * count as time in hooks.
   */
  timeWrites(write: (bytes: Uint8Array) => void): (bytes: Uint8Array) => void {
    return this.#timed("pipe", write);
  }

  async timeHooks<Result>(perform: () => Promise<Result>): Promise<Result> {
    const spent = this.#milliseconds;
    const hookClock = () => performance.now() - spent.codec - spent.pipe;
    const start = hookClock();
    const result = await perform();
    spent.user += hookClock() - start;
    return result;
  }

  totals(): { user: number; codec: number } {
    return { user: this.#milliseconds.user / 1000, codec: this.#milliseconds.codec / 1000 };
  }

  #timed<Argument, Result>(account: "codec" | "pipe", action: (argument: Argument) => Result): typeof action {
    return (argument) => {
      const start = performance.now();
      const result = action(argument);
      this.#milliseconds[account] += performance.now() - start;
      return result;
    };
  }
}
