import { LF } from "../wire/syntax.ts";

/** A line that is longer than this is logged in several pieces. */
const MAX_LINE_LENGTH = 8192;
const TAIL_LINES = 40;
const TAIL_LINE_LENGTH = 500;
/**
 * Matches the start of the hundreds of lines of registers and memory that Ruby prints when it crashes. Those lines are
 * left out of the crash report, so that it still has room for the user's backtrace, which comes before them.
 */
const RUBY_DUMP = /^-- (Machine register context|C level backtrace information) -/;

/** Splits a child's output into lines of limited length, and leaves out blank lines. */
export class LineSplitter {
  readonly #onLine: (line: string) => void;
  readonly #decoder = new TextDecoder();
  #open = "";

  constructor(onLine: (line: string) => void) {
    this.#onLine = onLine;
  }

  push(bytes: Buffer): void {
    const lines = (this.#open + this.#decoder.decode(bytes, { stream: true })).split("\n");
    const open = lines.pop() ?? "";
    for (const line of lines) this.#pass(line);
    const kept = open.length - (open.length % MAX_LINE_LENGTH);
    this.#pass(open.slice(0, kept));
    this.#open = open.slice(kept);
  }

  endLine(): void {
    this.push(Buffer.of(LF));
  }

  #pass(line: string): void {
    for (let at = 0; at < line.length; at += MAX_LINE_LENGTH) {
      const piece = line.slice(at, at + MAX_LINE_LENGTH).trimEnd();
      if (piece) this.#onLine(piece);
    }
  }
}

/** Keeps the last lines that a child wrote, to show them in the report if the child dies. */
export class Tail {
  readonly #lines: string[] = [];
  #dumping = false;

  add(line: string): void {
    this.#dumping ||= RUBY_DUMP.test(line);
    if (this.#dumping) return;
    const kept = line.length > TAIL_LINE_LENGTH ? `${line.slice(0, TAIL_LINE_LENGTH)}…` : line;
    if (this.#lines.push(kept) > TAIL_LINES) this.#lines.shift();
  }

  toString(): string {
    return this.#lines.join("\n");
  }
}

/**
 * Delays the lines of a child that is starting, before they are logged. If the child dies in that time, the lines
 * appear only in the report of its death, and not twice.
 */
export class StartupLines {
  readonly #log: (line: string) => void;
  readonly #lines: string[] = [];

  constructor(log: (line: string) => void) {
    this.#log = log;
  }

  get isEmpty(): boolean {
    return this.#lines.length === 0;
  }

  add(line: string): void {
    // If the child died, the report of its death could not show this many lines, or a line this long, in full. The
    // delayed lines are therefore logged at once.
    if (this.#lines.push(line) > TAIL_LINES || line.length > TAIL_LINE_LENGTH) this.release();
  }

  release(): void {
    for (const line of this.#lines.splice(0)) this.#log(line);
  }
}
