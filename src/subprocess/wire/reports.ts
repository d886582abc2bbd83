import type { LogLevel } from "../../base/log.ts";
import type { Cancel, Pipe } from "./driver.ts";
import { type Message, TEXT } from "./message.ts";

/**
 * How long the host waits before it logs an `error`. If a `fail` arrives in that time, the error becomes its reason.
 */
export const ERROR_HOLD_MS = 50;

const LEVELS: readonly LogLevel[] = ["trace", "debug", "info", "warn", "error"];
/**
 * Matches the log message in which pystorm prints a traceback, just before it sends the same traceback as an `error`.
 */
const PYSTORM_TRACEBACK_LOG = /Exception in \w+\.run\(\)\nTraceback/;
const PYSTORM_EXIT_LOG = /parent Storm process went away/;
const MAX_WARNINGS = 16;

/**
 * Writes a child's `log`, `error` and `metrics` messages to the host's log, and makes sure that each traceback is shown
 * only once.
 */
export class Reports {
  #lastError: string | undefined;
  #ignoresErrors = false;
  readonly #pipe: Pipe;
  readonly #warned = new Set<string>();
  #held: { readonly text: string; readonly isLogMessage: boolean; readonly cancel: Cancel } | undefined;

  constructor(pipe: Pipe) {
    this.#pipe = pipe;
  }

  /**
   * The child's last `error`, unless the child has continued to work since then. If the child exits, this error is
   * reported as the reason.
   */
  get lastError(): string | undefined {
    return this.#lastError;
  }

  /**
   * True once the host has closed a classic child's stdin. Other projects' adapters report a closed stdin as an error,
   * so errors are not logged from then on.
   */
  get ignoresErrors(): boolean {
    return this.#ignoresErrors;
  }

  /** Records an error that did not arrive as an `error` message, such as one in the answer to `prepare`. */
  recordError(text: string): void {
    this.#lastError = text;
  }

  /** Forgets the last error, because the child has continued to work after it. */
  forgetError(): void {
    this.#lastError = undefined;
  }

  ignoreFurtherErrors(): void {
    this.#ignoresErrors = true;
  }

  /** Handles a `log`, `error` or `metrics` message. Returns false for any other command. */
  receive(command: string, message: Message): boolean {
    if (command === "log") this.#log(message);
    else if (command === "error") this.#error(message.optional("msg", TEXT) ?? "");
    else if (command === "metrics") this.#metric(message);
    else return false;
    return true;
  }

  /**
   * Returns the text of the child's `error` message that has just arrived and is not logged yet, if there is one. The
   * caller must report it, because this class will then not log it.
   */
  takeError(): string | undefined {
    return this.#held?.isLogMessage ? undefined : this.#take();
  }

  /** Logs the child's `error` message whose logging was delayed, unless `takeError` has taken it. */
  release(): void {
    const text = this.#take();
    if (text !== undefined) this.#pipe.log("error", text);
  }

  warnOnce(topic: string, warning: string): void {
    if (this.#warned.has(topic) || this.#warned.size === MAX_WARNINGS) return;
    this.#warned.add(topic);
    this.#pipe.log("warn", warning);
  }

  #log(message: Message): void {
    const text = message.optional("msg", TEXT) ?? "";
    const number = message.get("level");
    const level = (typeof number === "number" && LEVELS[number]) || "info";
    if (this.#ignoresErrors && (level === "error" || PYSTORM_EXIT_LOG.test(text))) return;
    if (level === "error" && PYSTORM_TRACEBACK_LOG.test(text)) this.#hold(text, true);
    else this.#pipe.log(level, text);
  }

  #metric(message: Message): void {
    const { metric } = this.#pipe;
    const value = message.get("params");
    const isNumber = typeof value === "bigint" || Number.isFinite(value);
    if (metric && isNumber) metric(message.optional("name", TEXT) ?? "", Number(value));
    else this.#pipe.log("debug", `metrics: ${describeMetric(message)}`);
  }

  #error(text: string): void {
    if (this.#ignoresErrors) return;
    if (this.#held?.isLogMessage) this.#take();
    this.#lastError = text;
    this.#hold(text, false);
  }

  #hold(text: string, isLogMessage: boolean): void {
    this.release();
    this.#held = { text, isLogMessage, cancel: this.#pipe.after(ERROR_HOLD_MS, () => this.release()) };
  }

  #take(): string | undefined {
    const held = this.#held;
    this.#held = undefined;
    held?.cancel();
    return held?.text;
  }
}

function describeMetric(message: Message): string {
  const params = message.codec === "json" ? message.raw("params")?.toString() : JSON.stringify(message.get("params"));
  return `${message.optional("name", TEXT)} ${params ?? "null"}`;
}
