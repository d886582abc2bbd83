import { accessSync, constants, existsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { causeOf } from "../../base/cause-of.ts";
import type { Log, LogLevel } from "../../base/log.ts";
import { statOf } from "../../base/stat-of.ts";
import { UserError } from "../../base/user-error.ts";
import { forDebugging } from "../../host/debugging.ts";
import { type Host, type HostOptions, startHost } from "../../host/host.ts";
import { jsonLog, textLog, writeJsonEntry } from "../../host/log/text-log.ts";
import type { RunMonitor } from "../../host/monitor/run-monitor.ts";
import type { Summary } from "../../model/summary.ts";
import type { StartTask } from "../../model/task-start.ts";
import type { Topology } from "../../model/topology.ts";
import { loadTopology } from "../../topology/load.ts";
import type { Codec } from "../../values/rows.ts";
import type { Address, RunServer } from "../observe/prometheus.ts";
import { printEnding, topologyArguments, waitForRun } from "./run-ending.ts";
import { Screen } from "./screen.ts";

export interface RunFlags {
  readonly summary?: string;
  readonly for?: number;
  readonly untilIdle?: number;
  readonly codec?: Codec;
  readonly stateDir?: string;
  readonly fresh?: boolean;
  readonly logLevel?: LogLevel;
  readonly logFormat?: "text" | "json";
  readonly strict?: boolean;
  readonly transcript?: string;
  readonly debug?: string;
  readonly profile?: boolean;
  readonly metrics?: Address;
  /** The dashboard's port, or true to choose a free port. */
  readonly ui?: number | true;
}

export interface RunExtras extends Pick<HostOptions, "wrapTasks"> {
  onHost?(host: Host): void;
  /** True if no later run will use this run's state folder. The summary then does not say that the next run resumes. */
  readonly isOneOff?: boolean;
}

/**
 * Holds the log, the terminal and the servers of one `run` command. With `--watch`, one session runs the topology many
 * times, and these stay open between the runs.
 */
export class Session {
  readonly log: Log;
  private readonly file: string;
  private readonly flags: RunFlags;
  private readonly screen = new Screen();
  private readonly servers: RunServer[] = [];

  constructor(file: string, flags: RunFlags) {
    this.file = file;
    this.flags = flags;
    this.log = this.logFrom(flags.logLevel);
    if (flags.summary !== undefined) withSummaryFile(flags.summary, 2, checkWritable);
  }

  async load(): Promise<Topology> {
    const { codec, debug } = this.flags;
    const topology = await loadTopology(this.file, { codec });
    return debug === undefined ? topology : forDebugging(topology, debug);
  }

  /** Keeps the servers that the flags ask for open during `work`. */
  async serving<Result>(work: () => Promise<Result>): Promise<Result> {
    const { flags, log, servers } = this;
    try {
      if (flags.metrics)
        servers.push(await (await import("../observe/prometheus.ts")).serveMetrics(flags.metrics, log));
      if (flags.ui !== undefined) {
        const { serveDashboard } = await import("../dashboard/server.ts");
        // The dashboard can be opened only through its link, so the link is shown at every log level.
        servers.push(await serveDashboard(flags.ui === true ? 0 : flags.ui, this.logFrom("info")));
      }
      return await work();
    } finally {
      for (const server of servers.splice(0)) await server.close();
    }
  }

  /** Runs the topology to its end, and then reports the summary. */
  async run(topology: Topology, extras: RunExtras = {}): Promise<Summary> {
    const { wrapTasks = (start) => start, onHost, isOneOff } = extras;
    const { flags, log, servers } = this;
    const { stateDir, strict, transcript, fresh, debug, profile } = flags;
    const isLive = flags.logFormat !== "json" && debug === undefined && Screen.canShowTable(topology);
    const screen = isLive ? this.screen : undefined;
    const profiling = profile ? await import("../observe/profiler.ts") : undefined;
    const profiler = profiling && new profiling.Profiler();
    const onStart = (monitor: RunMonitor) => {
      for (const server of servers) server.show(monitor);
    };
    const host = await startHost(topology, {
      ...{ stateDir, strict, transcript, fresh, debug, profile, log },
      forMs: flags.for,
      untilIdleMs: flags.untilIdle,
      wrapTasks: (start) =>
        [screen, profiler].reduce<StartTask>((inner, by) => by?.wrap(inner) ?? inner, wrapTasks(start)),
      onStart: servers.length > 0 ? onStart : undefined,
    });
    onHost?.(host);
    const [ending] = await Promise.all([waitForRun(host, log), screen?.show(host)]);
    const times = profiler?.result(await (await host.monitor()).totals());
    const summary = { ...ending, resumes: ending.resumes && !isOneOff, ...(times && { profile: times }) };
    for (const server of servers) await server.finish?.(ending);
    if (flags.logFormat === "json") writeJsonEntry(levelOf(summary), "polybolt", summary.status, { summary });
    else {
      printEnding(summary, topologyArguments(this.file, stateDir));
      if (times) process.stderr.write(`\n${profiling?.profileText(times, summary)}\n`);
    }
    if (flags.summary !== undefined)
      withSummaryFile(flags.summary, 1, (path) => writeFileSync(path, `${JSON.stringify(summary, null, 2)}\n`));
    return summary;
  }

  private logFrom(threshold: LogLevel | undefined): Log {
    return this.flags.logFormat === "json" ? jsonLog(threshold) : textLog(threshold, this.screen.write);
  }
}

function levelOf({ exit_code }: Summary): LogLevel {
  return ({ 0: "info", 1: "error", 3: "warn" } as const)[exit_code];
}

/** Checks the summary's path at the start, so that the user does not learn of a mistake only after a long run. */
function checkWritable(path: string): void {
  if (statOf(path)?.isDirectory()) throw new Error("it is a folder");
  accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
}

function withSummaryFile(path: string, exitCode: 1 | 2, action: (path: string) => void): void {
  try {
    action(path);
  } catch (error) {
    throw new UserError(`cannot write the summary to ${path}: ${causeOf(error)}`, exitCode);
  }
}
