import { type Command, InvalidArgumentError } from "commander";
import { withImportOptions } from "../../topology/import-options.ts";
import { durationArgument, wholeNumberArgument } from "./arguments.ts";

const actions = () => import("./storm.ts");

export function addStormCommands(program: Command): void {
  const storm = program.command("storm").description("run a topology on an Apache Storm cluster");
  const command = (name: string, description: string) =>
    storm
      .command(name)
      .description(description)
      .option("--storm-version <version>", "take this Storm's jars from Maven (default: your own Storm's, or 2.8.3)");

  withPackageOptions(
    command("package", "write one jar that `storm jar` accepts, or say why the topology cannot travel"),
  )
    .argument("<file>", "the topology")
    .option("--output <jar>", "where to write it (default: NAME.jar)")
    .action(async (file, flags) => (await actions()).pack(file, flags));

  withClusterOptions(withPackageOptions(command("submit", "package a topology and start it on the cluster")))
    .argument("<file>", "the topology, or a jar from `storm package`")
    .action(async (file, flags) => (await actions()).submit(file, flags));

  withClusterOptions(command("list", "show the cluster's topologies")).action(async (flags) =>
    (await actions()).list(flags),
  );

  withClusterOptions(command("kill", "end a topology on the cluster"))
    .argument("<name>", "its name, or its file")
    .option("--wait <duration>", "how long it may drain (default: its timeout)", durationArgument)
    .action(async (name, flags) => (await actions()).kill(name, flags));
}

function withPackageOptions(command: Command): Command {
  return withImportOptions(command)
    .option("--workers <number>", "how many worker processes to ask for", workersArgument)
    .option("--exclude <pattern>", "leave these files out; may be repeated", (pattern, all: string[] = []) => [
      ...all,
      pattern,
    ]);
}

function withClusterOptions(command: Command): Command {
  return command
    .option("--conf <file>", "the cluster's storm.yaml (default: in $STORM_CONF_DIR, ~/.storm or Storm's conf)")
    .option("--nimbus <host[:port]>", "the address of Nimbus");
}

function workersArgument(text: string): number {
  const workers = wholeNumberArgument(text);
  if (workers < 1) throw new InvalidArgumentError("A topology needs at least one worker.");
  return workers;
}
