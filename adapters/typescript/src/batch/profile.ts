import type { Codec } from "./codecs.ts";

/** OwnDriver totals of where the time goes, for `run --profile`. */
export class Profile {
  readonly #milliseconds = { user: 0, codec: 0, pipe: 0 };

  timeCodec(codec: Codec): Codec {
    return { ...codec, decode: this.#timed("codec", codec.decode), encode: this.#timed("codec", codec.encode) };
  }

  /** A write blocks while the host holds this task back, which is no work of the hooks. */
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
