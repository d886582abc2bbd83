import { readFileSync } from "node:fs";
import { Command, CommanderError, Option } from "commander";
import { packagePath } from "../../base/package-root.ts";
import { printableLines } from "../../base/printable.ts";
import { UserError } from "../../base/user-error.ts";
import { LOG_LEVELS, writeJsonEntry } from "../../host/log/text-log.ts";
import { withImportOptions } from "../../topology/import-options.ts";
import {
  addressArgument,
  durationArgument,
  idArguments,
  portArgument,
  timeArgument,
  wholeNumberArgument,
} from "./arguments.ts";
import { addConformOptions } from "./conform-options.ts";
import { addControlCommands } from "./control-options.ts";
import { catchWriteErrors, flushAndExit } from "./standard-streams.ts";
import { addStormCommands } from "./storm-options.ts";

let exitCode = 0;
let logsJson = false;

const program = new Command("polybolt")
  .description("Run stream topologies whose spouts and bolts are programs in any language.")
  .version(JSON.parse(readFileSync(packagePath("package.json"), "utf8")).version)
  .showHelpAfterError("Add --help to see the usage.")
  .exitOverride();

function topologyCommand(parent: Command, name: string, description: string): Command {
  const command = parent.command(name).description(description);
  return withImportOptions(command.argument("<file>", "the topology: YAML, JSON, Flux or a streamparse .py file"));
}

function withStateDir(command: Command): Command {
  return command.option(
    "--state-dir <dir>",
    "where runs keep their files (default: .polybolt/NAME beside the topology)",
  );
}

function runCommand(name: string, description: string): Command {
  return flowCommand(name, description).option("--summary <file>", "write the closing figures as JSON");
}

function flowCommand(name: string, description: string): Command {
  return topologyCommand(program, name, description)
    .option("--for <duration>", "stop the spouts after this long, and drain", durationArgument)
    .option("--until-idle <duration>", "stop when the spouts have had nothing for this long", durationArgument)
    .addOption(new Option("--codec <codec>", "the batch codec to use").choices(["json", "msgpack"]))
    .addOption(
      new Option("--log-level <level>", "the least grave messages to show").choices(LOG_LEVELS).default("info"),
    );
}

program
  .command("init")
  .description("write a working topology, with sample data and unit tests")
  .argument("<dir>", "the folder, which is made if need be; no file is overwritten")
  .option("--lang <languages>", "any of python, ruby, php and typescript, separated by commas", "python")
  .action(async (dir, flags) => (await import("./init.ts")).init(dir, flags));

program
  .command("exec")
  .description("run a command, such as a unit test, with the bundled adapters on its search path")
  .argument("<command...>", "the program and its arguments, after --")
  .action(async (command) => {
    exitCode = await (await import("./exec.ts")).exec(command);
  });

withStateDir(runCommand("run", "run a topology"))
  .option("--fresh", "start over, setting any checkpoint aside")
  .option("--strict", "check every message against the protocol, and fail on the first that breaks it")
  .option("--transcript <dir>", "record every task's wire in this folder")
  .option("--watch", "reload a component when its code is saved, and run again when the topology is")
  .addOption(new Option("--debug <component>", "give a component the terminal and a debugger").conflicts("watch"))
  .option("--profile", "end with where the time went")
  .option("--ui [port]", "serve the dashboard on loopback (default: a free port)", portArgument)
  .option("--metrics <[host:]port>", "serve /metrics for Prometheus, and /healthz", addressArgument)
  .addOption(new Option("--log-format <format>", "how to write the log").choices(["text", "json"]).default("text"))
  .action(async (file, flags) => {
    logsJson = flags.logFormat === "json";
    if (flags.watch) exitCode = await (await import("./watch.ts")).watch(file, flags);
    else exitCode = (await (await import("./run.ts")).run(file, flags)).exit_code;
  });

flowCommand("try", "run one component on tuples from standard input, and print what it emits")
  .argument("<component>")
  .option("--from <component[:stream]>", "the input that the tuples come from (default: its first)")
  .action(async (file, component, flags) => {
    exitCode = await (await import("./try.ts")).tryComponent(file, component, flags);
  });

addControlCommands((name, description) => withStateDir(topologyCommand(program, name, description)));

runCommand("chaos", "run a topology while killing, freezing and slowing its tasks; its side effects are real")
  .option("--seed <number>", "chooses the faults (default: a random one, which is shown)", wholeNumberArgument)
  .option("--rate <number>", "faults a second, on average", Number, 2)
  .addOption(
    new Option("--duration <duration>", "how long the faults go on").argParser(durationArgument).default(60_000, "1m"),
  )
  .addOption(new Option("--compare", "run undisturbed first, and compare what the sinks receive").conflicts("for"))
  .action(async (file, flags) => {
    exitCode = await (await import("./chaos.ts")).chaos(file, flags);
  });

topologyCommand(program, "check", "report every problem of a topology, and the interpreter of each component").action(
  async (file) => (await import("./check.ts")).check(file),
);

topologyCommand(program, "graph", "print a topology as a diagram")
  .addOption(new Option("--format <format>", "what to print").choices(["mermaid", "dot", "svg"]).default("mermaid"))
  .action(async (file, flags) => (await import("./graph.ts")).graph(file, flags));

withStateDir(topologyCommand(program, "state", "show the last checkpoint: its time, positions and sizes"))
  .argument("[component]", "show this component's first entries too")
  .option("--json", "print one JSON object")
  .addOption(
    new Option("--restore <number>", "bring back a checkpoint and dead letters that were set aside").argParser(
      wholeNumberArgument,
    ),
  )
  .addOption(
    new Option("--drop <number>", "delete a checkpoint, or what was set aside")
      .argParser(wholeNumberArgument)
      .conflicts("restore"),
  )
  .addOption(
    new Option("--watermark <time>", "set the component's watermark back to this time, in seconds or ISO 8601")
      .argParser(timeArgument)
      .conflicts(["restore", "drop", "json"]),
  )
  .action(async (file, component, flags) => (await import("./state.ts")).state(file, component, flags));

const deadLetters = program
  .command("dead-letters")
  .description("see, replay or drop the roots that ran out of attempts, and the tuples that a bolt rejected");
for (const [action, description] of [
  ["list", "show dead letters with their causes"],
  ["replay", "send dead letters through the topology again, whether or not it is running"],
  ["drop", "delete dead letters"],
] as const) {
  const command = withStateDir(topologyCommand(deadLetters, action, description))
    .argument("[ids...]", "which ones (default: all)", idArguments)
    .action(async (file, ids, flags) => {
      exitCode = await (await import("./dead-letters.ts"))[action](file, ids, flags);
    });
  if (action === "list") command.option("--json", "print one JSON object a line");
}

addStormCommands(program);

addConformOptions(program.command("conform").description("test an adapter, or any component, against the protocol"))
  .argument("<command...>", "the program to test, after --")
  .action(async (command, options) => {
    exitCode = await (await import("./conform.ts")).conform(command, options);
  });

async function main(): Promise<never> {
  catchWriteErrors();
  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) exitCode = error.exitCode === 0 ? 0 : 2;
    else if (error instanceof UserError) {
      if (logsJson) writeJsonEntry("error", "polybolt", error.message);
      else console.error(printableLines(error.message));
      exitCode = error.exitCode;
    } else throw error;
  }
  // The process exits explicitly, because a timer or socket that a user's grouping module left open would keep it
  // alive.
  return flushAndExit(exitCode);
}

main();
