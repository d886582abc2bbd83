import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { BYTEWAX, STORM_SERVER } from "../scripts/setup/peers.ts";
import { packagePath } from "../src/base/package-root.ts";
import { type Book, book, newFolder } from "./inputs.ts";
import { ENV, fileSpout, type Outcome, print, program, type RunOptions, runPlain, runPolybolt } from "./running.ts";

export const LINES = 500_000;
/** The classic protocol is too slow for the whole book, so its word counts read only this many lines. */
const CLASSIC_LINES = 10_000;

function checkCounts(counted: Iterable<readonly [string, unknown]>, { counts }: Book): void {
  const pairs = [...counted];
  assert.equal(pairs.length, counts.size, "each word is counted in one place");
  for (const [word, count] of pairs) assert.equal(count, counts.get(word), `the count of ${word}`);
}

export async function plainLoop(language: string): Promise<number> {
  const input = book(LINES);
  const { seconds, result } = await runPlain(program(`plain.${language}`, input.path));
  checkCounts(Object.entries(result as object), input);
  return input.words / seconds;
}

interface CountOptions extends RunOptions {
  readonly language?: string;
  readonly split?: string;
  readonly count?: string;
  readonly counters?: number;
  readonly input?: Book;
}

function topologyOf(input: Book, split: object, count: object, rest: object = {}): object {
  const byWord = [{ from: "split", grouping: "fields", fields: ["word"] }];
  return {
    spouts: { lines: fileSpout(input.path) },
    bolts: {
      split: { ...split, inputs: [{ from: "lines" }], outputs: ["word"] },
      count: { parallelism: 2, ...count, inputs: byWord, outputs: ["word", "count"] },
      ...rest,
    },
  };
}

/** Runs a word count with acks, one task that splits lines and two tasks that count words. */
export async function wordCount(options: CountOptions = {}): Promise<Outcome & { rate: number }> {
  const { language = "py", split = "Split", count = "Count", counters = 2, input = book(LINES) } = options;
  const bolt = (name: string) => ({ run: program(`words.${language}`, name) });
  const topology = topologyOf(input, bolt(split), { ...bolt(count), parallelism: counters }, { print: print("count") });
  const outcome = await runPolybolt(topology, options);
  checkCounts(
    outcome.rows.map(({ word, count }) => [word, count]),
    input,
  );
  return { ...outcome, rate: input.words / outcome.seconds };
}

export async function bytewax(workers: number): Promise<number> {
  const input = book(LINES);
  const args = ["-m", "bytewax.run", "bytewax_words", "-w", String(workers)];
  const { stdout } = await execa(join(BYTEWAX, "bin/python"), args, {
    cwd: packagePath("bench/peers"),
    env: { BOOK: input.path },
  });
  // Several workers may print on the same line, so the output is not split at line breaks.
  const lines = (stdout.match(/\[.*?\]|[\d.]+$/g) ?? []).map((line) => JSON.parse(line));
  checkCounts(lines.slice(0, -1), input);
  return input.words / lines.at(-1);
}

/** Runs the same unmodified bolts on Storm, or on polybolt with the classic protocol. */
export async function classicWordCount(adapter: "storm" | "pystorm", host: "Storm" | "polybolt"): Promise<number> {
  const input = book(CLASSIC_LINES, { withEnd: true });
  const script = packagePath(`bench/peers/${adapter}_words.py`);
  const env = { TOTALS: newFolder(), PYTHONPATH: packagePath(".tools/storm") };
  const bolt = (name: string) => ({ run: ["python3", script, name], env });
  const seconds =
    host === "Storm"
      ? await runStorm(input, script, env)
      : (await runPolybolt(topologyOf(input, bolt("Split"), bolt("Count")))).seconds;
  const totals = readdirSync(env.TOTALS).map((file) => JSON.parse(readFileSync(join(env.TOTALS, file), "utf8")));
  checkCounts(totals.flatMap(Object.entries), input);
  return input.words / seconds;
}

async function runStorm(input: Book, script: string, env: Record<string, string>): Promise<number> {
  const cwd = newFolder();
  const classes = newFolder();
  const jars = join(STORM_SERVER, "*");
  await execa("javac", ["-proc:none", "-cp", jars, "-d", classes, packagePath("bench/peers/StormWords.java")]);
  const options = [
    `-Djava.io.tmpdir=${cwd}`,
    "-Dstorm.options=storm.local.hostname=localhost",
    "-cp",
    jars + delimiter + classes,
  ];
  const { stdout } = await execa("java", [...options, "StormWords", input.path, "python3", script], {
    cwd,
    env: { ...ENV, ...env },
  });
  return Number(/^seconds (.*)/m.exec(stdout)?.[1]);
}
