import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const WORDS_PER_LINE = 10;
const VOCABULARY = 10_000;

const scratch = mkdtempSync(join(tmpdir(), "polybolt-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export function newFolder(): string {
  return mkdtempSync(join(scratch, "run-"));
}

export interface Book {
  readonly path: string;
  readonly words: number;
  /** How often each word occurs in the lines that are not poisoned. */
  readonly counts: ReadonlyMap<string, number>;
}

interface BookOptions {
  /** Every hundredth line ends in the word POISON. */
  readonly poisoned?: boolean;
  /** Adds a last line that tells the classic counters to write their totals. */
  readonly withEnd?: boolean;
}

const books = new Map<string, Book>();

/** Returns a file with lines of ten words. The words are drawn from 10,000 words by Zipf's law. */
export function book(lines: number, options: BookOptions = {}): Book {
  const name = JSON.stringify([lines, options]);
  books.set(name, books.get(name) ?? writeBook(lines, options));
  return books.get(name) as Book;
}

function writeBook(lineCount: number, { poisoned, withEnd }: BookOptions): Book {
  const random = seededRandom();
  const letter = () => String.fromCharCode(97 + Math.floor(random() * 26));
  const vocabulary = Array.from({ length: VOCABULARY }, () =>
    Array.from({ length: 2 + random() * 8 }, letter).join(""),
  );
  const counts = new Map<string, number>();
  const lines = Array.from({ length: lineCount }, (_, line) => {
    const words = Array.from({ length: WORDS_PER_LINE }, () => vocabulary[Math.floor(VOCABULARY ** random()) - 1]);
    if (poisoned && line % 100 === 50) words[WORDS_PER_LINE - 1] = "POISON";
    else for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
    return `${words.join(" ")}\n`;
  });
  if (withEnd) lines.push(`${Array.from({ length: 16 }, (_, key) => `<end${key}`).join(" ")}\n`);
  return { path: written(lines), words: lineCount * WORDS_PER_LINE, counts };
}

let logFile: { path: string; lines: number; keysKept: number } | undefined;

/** Returns a file of web server records with nested values. A tenth of the records report a failure. */
export function logs(): NonNullable<typeof logFile> {
  const lines = 300_000;
  const record = (number: number) => ({
    time: 1_700_000_000 + number / 100,
    request: { method: "GET", path: `/items/${number}`, headers: { agent: "curl/8.5", accept: ["text/html", "*/*"] } },
    response: { status: number % 10 === 0 ? 503 : 200, bytes: number % 4096 },
  });
  logFile ??= {
    path: written(Array.from({ length: lines }, (_, number) => `${JSON.stringify(record(number))}\n`)),
    lines,
    keysKept: (lines / 10) * Object.keys(record(0).request).length,
  };
  return logFile;
}

function written(lines: readonly string[]): string {
  const path = join(newFolder(), "input.txt");
  writeFileSync(path, lines.join(""));
  return path;
}

function seededRandom(): () => number {
  let state = 1;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}
