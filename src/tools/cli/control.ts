import type { Socket } from "node:net";
import { dirname, resolve } from "node:path";
import { counted, duration } from "../../base/number-text.ts";
import { printable } from "../../base/printable.ts";
import { UserError } from "../../base/user-error.ts";
import { askHost } from "../../host/control/control.ts";
import type { TapItem } from "../../host/control/control-commands.ts";
import { findHost } from "../../host/control/control-socket.ts";
import { safeJson } from "../../host/log/text-log.ts";
import type { Figures } from "../../host/monitor/figures.ts";
import type { Held, TraceTree } from "../../host/monitor/trace.ts";
import { stateDirOf } from "../../storage/state-dir.ts";
import { isFile } from "../../subprocess/process/files.ts";
import { locateTopology } from "../../topology/load.ts";
import { splitStreamName } from "../../topology/lookup.ts";
import { detailLines, figuresLines } from "../observe/figures-text.ts";
import { heldText, traceText } from "../observe/trace-text.ts";
import { onStopSignal } from "./run-ending.ts";
import { printPart } from "./standard-streams.ts";

interface Flags {
  readonly stateDir?: string;
  readonly json?: boolean;
}

export async function status(file: string, flags: Flags): Promise<void> {
  const figures = await askHost<Figures>(await connect(file, flags), { command: "status" });
  if (flags.json) console.log(safeJson(figures));
  else console.log([...figuresLines(figures, process.stdout.columns || Infinity), ...detailLines(figures)].join("\n"));
}

export async function pause(file: string, flags: Flags): Promise<void> {
  await askHost(await connect(file, flags), { command: "pause" });
  console.error("paused; what was under way goes on");
}

export async function resume(file: string, flags: Flags): Promise<void> {
  await askHost(await connect(file, flags), { command: "resume" });
  console.error("resumed");
}

/** Stops a run. It returns only when the run has ended, so that a script can start another run at once. */
export async function stop(file: string, flags: Flags): Promise<void> {
  const socket = await connect(file, flags);
  const closed = new Promise((resolve) => socket.on("close", resolve));
  await askHost(socket, { command: "stop" });
  socket.unpipe().resume();
  await closed;
  console.error("stopped");
}

export async function scale(file: string, component: string, tasks: number, flags: Flags): Promise<void> {
  await askHost(await connect(file, flags), { command: "scale", component, tasks });
  console.error(printable(`${component} now has ${counted(tasks, "task")}`));
}

export async function reload(file: string, component: string, flags: Flags): Promise<void> {
  await askHost(await connect(file, flags), { command: "reload", component });
  console.error(printable(`${component} is reloaded`));
}

export async function tap(file: string, name: string, flags: Flags & { rate: number; count?: number }): Promise<void> {
  const { component, stream } = splitStreamName(name);
  const socket = await connect(file, flags);
  let wanted = flags.count ?? Infinity;
  let told = 0;
  const tellSkipped = (skipped: number) => {
    if (skipped > told && wanted > 0)
      console.error(`skipped ${counted(skipped, "tuple")} so far: past --rate ${flags.rate}, or not read in time`);
    told = skipped;
  };
  const removeSignalListener = onStopSignal(() => {
    removeSignalListener();
    socket.end();
  });
  const request = { command: "tap", component, stream, rate: flags.rate };
  const skipped = await askHost<number, TapItem>(socket, request, async (item) => {
    if ("stream" in item) console.error(printable(`tapping ${component}:${item.stream}; press Ctrl-C to end`));
    else if ("skipped" in item) tellSkipped(item.skipped);
    else {
      const lines = item.lines.split(/(?<=\n)/).slice(0, wanted);
      wanted -= lines.length;
      if (!(await printPart(lines.join("")))) wanted = 0;
    }
    if (wanted === 0) socket.end();
  });
  tellSkipped(skipped);
}

export async function trace(
  file: string,
  flags: Flags & { from?: string; match?: string; wait: number; held?: boolean },
): Promise<void> {
  const socket = await connect(file, flags);
  if (flags.held) {
    const held = await askHost<Held[]>(socket, { command: "held" });
    return console.log(flags.json ? safeJson(held) : heldText(held));
  }
  const { from, match, wait } = flags;
  const tree = await askHost<TraceTree | null>(socket, { command: "trace", from, match, waitMs: wait });
  if (!tree) {
    throw new UserError(
      `no such root was emitted within ${duration(wait)}. Give --wait longer, or see what is stuck with --held.`,
      1,
    );
  }
  console.log(flags.json ? safeJson(tree) : traceText(tree));
}

async function connect(file: string, { stateDir }: Flags): Promise<Socket> {
  // With `--state-dir`, the host is found without reading the topology's file. So the user can still reach a run while
  // that file has errors.
  const named = stateDir === undefined ? undefined : await findHost(resolve(stateDir));
  if (named) return named.socket;
  const topology = await locateTopology(file).catch((error) => {
    if (!(error instanceof UserError) || stateDir !== undefined || !isFile(file)) throw error;
    const folder = stateDirOf({ name: "NAME", dir: dirname(file) });
    throw new UserError(`${error.message}\nTo reach a run until this is mended, add --state-dir ${folder}`);
  });
  const host = await findHost(stateDirOf(topology, stateDir));
  if (host) return host.socket;
  throw new UserError(`${topology.name} is not running. If it was started with --state-dir, give the same here.`, 1);
}
