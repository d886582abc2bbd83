import type { Builtin } from "../builtin.ts";
import { STDIN_PATH } from "./byte-source.ts";
import { formatOption } from "./format-options.ts";
import { checkReadOptions, READ_OPTIONS, readFields, readSettingsOf } from "./read-options.ts";
import { ReadingSpout } from "./reading-spout.ts";
import { StreamInput } from "./stream-input.ts";

export const stdinSpout: Builtin = {
  name: "stdin",
  role: "spout",
  description: "Emits each line or record of standard input.",
  guarantee:
    "While the host runs, every record is processed or becomes a dead letter. Standard input has no position, so a " +
    "run that is killed loses the records that it had read but not yet processed.",
  options: { format: { ...formatOption("The format of the input."), default: "lines" }, ...READ_OPTIONS },
  fields: readFields,
  maxParallelism: 1,
  check: (options, use) => checkReadOptions(options, use?.outputs),
  start: (context, events) =>
    new ReadingSpout(context, events, async () => new StreamInput(STDIN_PATH, await readSettingsOf(context), context)),
};
