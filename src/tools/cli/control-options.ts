import { type Command, Option } from "commander";
import { DEFAULT_TAP_RATE, TRACE_WAIT_MS } from "../../host/monitor/defaults.ts";
import { durationArgument, wholeNumberArgument } from "./arguments.ts";

const control = () => import("./control.ts");

/**
 * Adds the commands that talk to a running topology. `command` creates a command that takes a file and `--state-dir`.
 */
export function addControlCommands(command: (name: string, description: string) => Command): void {
  command("status", "show a running topology's rates, queues, latencies and bottleneck")
    .option("--json", "print one JSON object")
    .action(async (file, flags) => (await control()).status(file, flags));

  for (const [name, description] of [
    ["pause", "stop asking a running topology's spouts for tuples"],
    ["resume", "carry on after a pause"],
    ["stop", "stop the spouts, drain, and wait for the run to end"],
  ] as const) {
    command(name, description).action(async (file, flags) => (await control())[name](file, flags));
  }

  command("scale", "change a running bolt's number of tasks")
    .argument("<component>", "a bolt without state")
    .argument("<tasks>", "how many", wholeNumberArgument)
    .action(async (file, component, tasks, flags) => (await control()).scale(file, component, tasks, flags));

  command("reload", "replace a running component's processes, to load its code afresh")
    .argument("<component>")
    .action(async (file, component, flags) => (await control()).reload(file, component, flags));

  command("tap", "print the tuples that a running component emits, as lines of JSON")
    .argument("<component[:stream]>")
    .option("--rate <number>", "the most tuples a second; others are skipped", wholeNumberArgument, DEFAULT_TAP_RATE)
    .option("--count <number>", "end after this many", wholeNumberArgument)
    .action(async (file, name, flags) => (await control()).tap(file, name, flags));

  command("trace", "follow the next root through a running topology")
    .option("--from <component>", "only a root of this component")
    .option("--match <text>", "only a root whose values, as JSON, hold this text")
    .addOption(
      new Option("--wait <duration>", "how long to wait for a root, and then for its end")
        .argParser(durationArgument)
        .default(TRACE_WAIT_MS, `${TRACE_WAIT_MS / 1000}s`),
    )
    .addOption(new Option("--held", "show what each task has held for longest").conflicts(["from", "match"]))
    .option("--json", "print JSON")
    .action(async (file, flags) => (await control()).trace(file, flags));
}
