import type { Builtin } from "../builtin.ts";
import { standardOutput } from "./destination.ts";
import { checkDelimiter, formatOption } from "./format-options.ts";
import { WRITE_OPTIONS } from "./write-options.ts";
import { WritingSink } from "./writing-sink.ts";

export const stdoutSink: Builtin = {
  name: "stdout",
  role: "bolt",
  description: "Prints each tuple as a line.",
  guarantee:
    "In a topology that uses `state`, each result is printed once whichever task fails; otherwise at least once. " +
    "What was printed just before the host was killed may be printed again.",
  options: { format: { ...formatOption("The format of the output."), default: "jsonl" }, ...WRITE_OPTIONS },
  fields: [],
  maxParallelism: 1,
  prints: () => true,
  check: checkDelimiter,
  start: ({ options }, events) => new WritingSink(events, options, "standard output", async () => standardOutput()),
};
