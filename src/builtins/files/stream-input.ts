import type { BuiltinContext } from "../builtin.ts";
import { openStream, STDIN_PATH } from "./byte-source.ts";
import { cannotResume } from "./fingerprint.ts";
import { Input, type Inputs, type ReadSettings } from "./input.ts";

/** The longest delay that `setTimeout` accepts. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Reads standard input, a FIFO or a device. These cannot be read a second time, so they have no position. */
export class StreamInput implements Inputs {
  readonly isDurable = false;
  readonly name: string;
  current: Input | undefined;
  private readonly path: string;
  private readonly settings: ReadSettings;
  private readonly context: BuiltinContext;
  /** For how long reads have waited since text last arrived. Time under backpressure does not count. */
  private waitedMs = 0;

  constructor(path: string, settings: ReadSettings, context: BuiltinContext) {
    this.name = path === STDIN_PATH ? "standard input" : path;
    this.path = path;
    this.settings = settings;
    this.context = context;
  }

  async open(): Promise<void> {
    if (this.context.stored.size > 0) throw cannotResume(`it was reading a regular file, which ${this.name} is not`);
    this.current = new Input(this.name, openStream(this.path), this.settings, false);
  }

  async advance(): Promise<"read" | "done"> {
    const input = this.current as Input;
    if (input.isAtEnd) return "done";
    if (!(await (input.flushAfterMs > MAX_TIMER_MS ? input.fill() : this.fillOrFlush(input)))) input.end();
    return "read";
  }

  async close(): Promise<void> {
    const { current: input, context } = this;
    if (input && input.parser.heldBytes > 0 && !input.isAtEnd) {
      const loss = `the last ${input.parser.heldBytes} bytes read were not emitted`;
      context.log("warn", context.label, `stopped part of the way through ${this.name}: ${loss}`);
    }
    await input?.source.close();
  }

  /**
   * Waits for more text, and gives it to the parser. If none arrives within the multiline timeout, makes the parser end
   * its unfinished record. Returns false at the end of the input.
   */
  private async fillOrFlush(input: Input): Promise<boolean> {
    const { heldBytes } = input.parser;
    const startedAt = performance.now();
    // The cancellation waits for `setImmediate`, so that text which arrived while the host was busy is read first.
    const cancel = () => setImmediate(() => input.source.cancel());
    const timer = setTimeout(cancel, Math.max(1, input.flushAfterMs - this.waitedMs));
    const hasMore = await input.fill().finally(() => clearTimeout(timer));
    this.waitedMs = input.parser.heldBytes === heldBytes ? this.waitedMs + performance.now() - startedAt : 0;
    if (this.waitedMs >= input.flushAfterMs) {
      input.parser.flush();
      this.waitedMs = 0;
    }
    return hasMore;
  }
}
