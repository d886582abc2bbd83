import type { LogLevel } from "../../base/log.ts";
import type { Cancel, Pipe } from "./driver.ts";
import { type Message, TEXT } from "./message.ts";

/** How long an `error` waits for the `fail` that it may explain. */
export const ERROR_HOLD_MS = 50;

const LEVELS: readonly LogLevel[] = ["trace", "debug", "info", "warn", "error"];
/** pystorm logs each traceback just before it sends it as an `error`. */
const PYSTORM_ECHO = /Exception in \w+\.run\(\)\nTraceback/;
const PYSTORM_FAREWELL = /parent Storm process went away/;
const MAX_WARNINGS = 16;

/** Takes a child's `log`, `error` and `metrics` messages to the log, so that each traceback is shown once. */
export class Reports {
  /** The last `error`, unless the child has worked on since. It explains the death of a child that then exits. */
  lastError: string | undefined;
  /** The host has ended a classic child's input, which foreign adapters take for an error. */
  expectGrumbling = false;
  readonly #pipe: Pipe;
  readonly #warned = new Set<string>();
  #held: { readonly text: string; readonly isEcho: boolean; readonly cancel: Cancel } | undefined;

  constructor(pipe: Pipe) {
    this.#pipe = pipe;
  }

  /** Returns false for any other command. */
  receive(command: string, message: Message): boolean {
    if (command === "log") this.#log(message);
    else if (command === "error") this.#error(message.optional("msg", TEXT) ?? "");
    else if (command === "metrics") this.#metric(message);
    else return false;
    return true;
  }

  /** Claims the `error` that has just arrived, if any, which is then not logged here. */
  takeError(): string | undefined {
    return this.#held?.isEcho ? undefined : this.#take();
  }

  /** Logs the `error` that nothing has claimed. */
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
    if (this.expectGrumbling && (level === "error" || PYSTORM_FAREWELL.test(text))) return;
    if (level === "error" && PYSTORM_ECHO.test(text)) this.#hold(text, true);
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
    if (this.expectGrumbling) return;
    if (this.#held?.isEcho) this.#take();
    this.lastError = text;
    this.#hold(text, false);
  }

  #hold(text: string, isEcho: boolean): void {
    this.release();
    this.#held = { text, isEcho, cancel: this.#pipe.after(ERROR_HOLD_MS, () => this.release()) };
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
