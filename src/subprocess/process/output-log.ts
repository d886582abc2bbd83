import { LF } from "../wire/syntax.ts";

/** A longer line is logged in pieces. */
const MAX_LINE_LENGTH = 8192;
const TAIL_LINES = 40;
const TAIL_LINE_LENGTH = 500;
/** When Ruby itself crashes, hundreds of lines of registers and memory follow the user's backtrace. */
const RUBY_DUMP = /^-- (Machine register context|C level backtrace information) -/;

/** Cuts a child's output into lines of bounded length, leaving out blank ones. */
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

/** The last lines that a child wrote. */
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

/** Holds a starting child's lines for a moment, so that they are not logged as well as reported if it then dies. */
export class EarlyLines {
  readonly #log: (line: string) => void;
  readonly #lines: string[] = [];

  constructor(log: (line: string) => void) {
    this.#log = log;
  }

  get isEmpty(): boolean {
    return this.#lines.length === 0;
  }

  add(line: string): void {
    // A report would not have all of these.
    if (this.#lines.push(line) > TAIL_LINES || line.length > TAIL_LINE_LENGTH) this.release();
  }

  release(): void {
    for (const line of this.#lines.splice(0)) this.#log(line);
  }
}
