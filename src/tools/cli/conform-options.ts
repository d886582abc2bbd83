import { type Command, InvalidArgumentError, Option } from "commander";
import { explainDuration, parseDuration } from "../../topology/duration.ts";

export interface ConformOptions {
  readonly filter?: readonly string[];
  readonly reporter?: "text" | "tap" | "junit" | "json";
  readonly knownFailures?: string;
  readonly updateKnownFailures?: boolean;
  readonly bail?: boolean;
  /** The timeout, in milliseconds. */
  readonly timeout?: number;
  readonly jobs?: number;
  readonly as?: "bolt" | "spout";
  readonly input?: string;
  readonly fields?: string;
  readonly from?: string;
  readonly name?: string;
  readonly config?: string;
  readonly serializer?: "json" | "msgpack";
}

export function addConformOptions(command: Command): Command {
  const formats = ["text", "tap", "junit", "json"];
  return command
    .option("--filter <text>", "run the cases whose name holds this text, or that cite this rule; may be repeated", add)
    .addOption(new Option("--reporter <format>", "what to print on stdout (default: text)").choices(formats))
    .option("--known-failures <file>", "cases that are expected to fail, one a line")
    .option("--update-known-failures", "rewrite that file to match this run")
    .option("--bail", "stop at the first failure")
    .option("--timeout <duration>", "how long to wait for an answer (default: 2s)", duration)
    .option("--jobs <number>", "how many cases to run at once", positiveInteger)
    .addOption(new Option("--as <role>", "check an ordinary component instead of a testee").choices(["bolt", "spout"]))
    .option("--input <file>", "with --as bolt: sample tuples, one JSON array a line")
    .option("--fields <names>", "with --as bolt: the names of their fields, separated by commas")
    .option("--from <component[:stream]>", "with --as bolt: the input that they come from (default: source)")
    .option("--name <component>", "with --as: the component's name (default: examinee)")
    .option("--conf, --config <json|file>", "with --as: the component's configuration, as a JSON object or a YAML file")
    .addOption(
      new Option("--serializer <codec>", "with --as: a classic component's codec").choices(["json", "msgpack"]),
    );
}

function add(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError(explainDuration(text));
  return ms;
}

function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1.");
  return Number(text);
}
