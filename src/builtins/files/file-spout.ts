import { accessSync, constants, existsSync } from "node:fs";
import { causeOf } from "../../base/cause-of.ts";
import { statOf } from "../../base/stat-of.ts";
import type { Builtin, BuiltinContext, OptionProblem, Options } from "../builtin.ts";
import { isStream } from "./byte-source.ts";
import { COMPRESSED_EXTENSION } from "./compression.ts";
import { FilePattern } from "./file-pattern.ts";
import { FiniteFiles } from "./finite-files.ts";
import { FollowedFiles } from "./followed-files.ts";
import { formatOption } from "./format-options.ts";
import type { InputEvents, Inputs } from "./input.ts";
import { checkReadOptions, READ_OPTIONS, readFields, readSettingsOf } from "./read-options.ts";
import { ReadingSpout } from "./reading-spout.ts";
import { StreamInput } from "./stream-input.ts";

export const fileSpout: Builtin = {
  name: "file",
  role: "spout",
  description: "Emits each line or record of some files, or of a FIFO.",
  guarantee:
    "Every record is processed or becomes a dead letter. The spout's position is part of the checkpoint, so each " +
    "record counts once in `state`, `file` sinks and dead letters, also when a run resumes. A FIFO has no position.",
  options: {
    path: { type: "path", description: "The file to read, or a glob such as `logs/**/*.csv.gz`.", required: true },
    format: formatOption(
      "By default `lines`; but if `outputs` names other fields than `line`, then `jsonl` for .jsonl and .ndjson, and " +
        "`csv` for .csv and .tsv, with or without .gz, .bz2 or .zst.",
    ),
    follow: {
      type: "boolean",
      description: "Keep reading as the file grows, also when it is rotated or truncated.",
      default: false,
    },
    start: {
      type: "string",
      choices: ["earliest", "latest"],
      description: "With `follow`: `latest` skips the lines that the files have when the first run starts.",
      default: "earliest",
    },
    sorted: {
      type: "boolean",
      description:
        "The files follow each other in order of time, so event-time windows may close while they are read. That " +
        "saves memory, but a record that is out of order can be late.",
      default: false,
    },
    allow_overwrites: {
      type: "boolean",
      description:
        "Without `follow`: a file that was read to its end, and now has other content, is read as a new file.",
      default: false,
    },
    path_field: { type: "string", description: "The field of `outputs` that gets the absolute path of the file." },
    ...READ_OPTIONS,
  },
  fields: readFields,
  maxParallelism: 1,
  check: (options, use) => [
    ...checkPath(options, use?.isIncremental === true),
    ...checkStart(options),
    ...checkReadOptions(options, use?.outputs),
  ],
  input: ({ path, follow }) => (follow || isStream(path as string) ? undefined : "finite"),
  reads: ({ path }, file) => new FilePattern(path as string).matches(file),
  start: (context, events) => new ReadingSpout(context, events, (inputEvents) => inputsOf(context, inputEvents)),
};

async function inputsOf(context: BuiltinContext, events: InputEvents): Promise<Inputs> {
  const path = context.options.path as string;
  const settings = await readSettingsOf(context);
  if (isStream(path)) return new StreamInput(path, settings, context);
  const Files = context.options.follow ? FollowedFiles : FiniteFiles;
  return new Files(new FilePattern(path), settings, context, events);
}

function checkStart({ start, follow }: Options): OptionProblem[] {
  if (start !== "latest" || follow === true) return [];
  return [{ option: "start", message: "without follow: true, starting at the end would read nothing" }];
}

function checkPath(options: Options, isIncremental: boolean): OptionProblem[] {
  const message = whyUnreadable(options.path as string, options.follow === true, isIncremental);
  return message === undefined ? [] : [{ option: "path", message }];
}

function whyUnreadable(path: string, follows: boolean, isIncremental: boolean): string | undefined {
  try {
    const pattern = new FilePattern(path);
    if (follows && COMPRESSED_EXTENSION.test(path)) return "a compressed file cannot be followed; remove follow";
    // A followed file may appear later, and an incremental job may find that all its files have been archived.
    if ((follows || isIncremental) && !existsSync(path) && !pattern.isFolderMissing) return undefined;
    if (pattern.isGlob) return follows || pattern.files().length > 0 ? undefined : `no file matches ${path}`;
    accessSync(path, constants.R_OK);
    return statOf(path)?.isDirectory() ? `${path} is a folder; name a file in it, or several with *` : undefined;
  } catch (error) {
    return `cannot read ${path}: ${causeOf(error)}`;
  }
}
