import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { execa } from "execa";
import { UserError } from "../../base/user-error.ts";
import { isFile, missingFile } from "../../subprocess/process/files.ts";
import { clientJars, type Storm } from "./jars.ts";
import { FLUX_FILE } from "./plan.ts";

export const FLUX_CLASS = "org.apache.storm.flux.Flux";
const ADDRESS = /^([\w.-]+)(?::(\d{1,5}))?$/;
/** Matches the log lines that an installed Storm prints to stdout before its table of topologies. */
const INFO_LINES = /^[\d:.]+ \[.*?\] INFO .*\n/gm;

export interface ClusterOptions {
  /** The path of a storm.yaml. */
  readonly conf?: string;
  /** The address of Nimbus, as `host` or `host:port`. It overrides the address in `conf`. */
  readonly nimbus?: string;
}

/**
 * A Storm cluster. It is controlled through Storm's own client classes, so that every setting in storm.yaml applies.
 */
export class Nimbus {
  private readonly properties: string[];

  constructor(
    private readonly storm: Storm,
    { conf, nimbus }: ClusterOptions,
  ) {
    if (conf !== undefined && !isFile(conf)) throw new UserError(missingFile("file", conf));
    const file = conf ?? usualConf(storm);
    if (file === undefined && nimbus === undefined) {
      throw new UserError("no storm.yaml says where the cluster is; give --conf FILE or --nimbus HOST[:PORT]");
    }
    this.properties = [
      ...(file === undefined ? [] : [`-Dstorm.conf.file=${resolve(file)}`]),
      ...(nimbus === undefined ? [] : [`-Dstorm.options=${addressOptions(nimbus)}`]),
    ];
  }

  async submit(jar: string): Promise<void> {
    await this.java([FLUX_CLASS, "--no-splash", "--no-detail", "--resource", `/${FLUX_FILE}`], resolve(jar));
  }

  /** Returns the table of topologies as Storm prints it. */
  async list(): Promise<string> {
    return (await this.java(["org.apache.storm.command.ListTopologies"])).replace(INFO_LINES, "");
  }

  /**
   * Kills a topology. Storm stops its spouts, and ends its workers after `waitSeconds`, which defaults to the
   * topology's timeout.
   */
  async kill(name: string, waitSeconds?: number): Promise<void> {
    const wait = waitSeconds === undefined ? [] : ["-w", String(waitSeconds)];
    await this.java(["org.apache.storm.command.KillTopology", ...wait, name]);
  }

  private async java(args: string[], jar?: string): Promise<string> {
    const java = process.env.JAVA_HOME ? join(process.env.JAVA_HOME, "bin/java") : "java";
    const classPath = [...(await clientJars(this.storm)), ...(jar ? [jar] : [])].join(delimiter);
    const options = ["-XX:TieredStopAtLevel=1", ...this.properties, ...(jar ? [`-Dstorm.jar=${jar}`] : [])];
    const result = await execa(java, [...options, "-cp", classPath, ...args], { all: true, reject: false });
    if (result.code === "ENOENT") throw new UserError(`cannot find ${java}; install Java 17 or later`, 1);
    if (result.failed) throw new UserError(explain(result.all), 1);
    return result.stdout;
  }
}

function usualConf({ home }: Storm): string | undefined {
  const folders = [process.env.STORM_CONF_DIR, join(homedir(), ".storm"), home && join(home, "conf")];
  return folders.flatMap((folder) => (folder ? [join(folder, "storm.yaml")] : [])).find(isFile);
}

function addressOptions(address: string): string {
  const [, host, port] = ADDRESS.exec(address) ?? [];
  if (host === undefined) throw new UserError("--nimbus takes HOST or HOST:PORT, such as nimbus.example.org:6627");
  const settings = [`nimbus.seeds=["${host}"]`, ...(port === undefined ? [] : [`nimbus.thrift.port=${port}`])];
  return settings.map(encodeURIComponent).join(",");
}

/** Turns the output of a failed Java command into a message for the user, without stack frames. */
function explain(output: string): string {
  if (output.includes("NimbusLeaderNotFoundException")) {
    return "cannot reach Nimbus; check that it runs, and --nimbus or nimbus.seeds in storm.yaml";
  }
  const dead = /NotAliveException\(msg:(.*) is not alive/.exec(output);
  if (dead) return `no topology named ${dead[1]} is running; see \`polybolt storm list\``;
  if (/already (exists|active)/.test(output)) {
    return "a topology of this name is on the cluster already; end it first with `polybolt storm kill`";
  }
  const lines = output.split("\n").filter((line) => !/^\s+(at |\.\.\. \d+)|^Picked up |^\s*$/.test(line));
  return `Storm refused:\n${lines.slice(-20).join("\n")}`;
}
