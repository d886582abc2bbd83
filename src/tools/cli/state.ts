import { counted } from "../../base/number-text.ts";
import { printable } from "../../base/printable.ts";
import { suggest } from "../../base/suggest.ts";
import { UserError } from "../../base/user-error.ts";
import { findHost } from "../../host/control/control-socket.ts";
import { slotOf } from "../../model/run-store.ts";
import { describeShelf } from "../../storage/archive.ts";
import type { CheckpointTables, Manifest } from "../../storage/checkpoint-tables.ts";
import { stateDirOf } from "../../storage/state-dir.ts";
import { Store } from "../../storage/store.ts";
import { type Tables, tablesOf } from "../../storage/tables.ts";
import { loadTopology, locateTopology } from "../../topology/load.ts";
import { table } from "../observe/table.ts";
import type { TimeArgument } from "./arguments.ts";
import { setWatermarkBack, watermarkLines } from "./watermarks.ts";

const ENTRIES_SHOWN = 20;
const LONGEST_SHOWN = 100;

export interface StateFlags {
  readonly stateDir?: string;
  readonly json?: boolean;
  readonly restore?: number;
  readonly drop?: number;
  readonly watermark?: TimeArgument;
}

interface TaskState {
  readonly component: string;
  readonly role: string;
  readonly index: number;
  keys: number;
  bytes: number;
  /** The first few entries, as their adapter or built-in wrote them. */
  readonly entries: [string, string][];
}

/**
 * Shows the last checkpoint and those that were set aside. With `--restore` or `--drop`, it restores or deletes one.
 * With `--watermark`, it sets a watermark back.
 */
export async function state(file: string, component: string | undefined, flags: StateFlags): Promise<void> {
  const topology = await locateTopology(file);
  const stateDir = stateDirOf(topology, flags.stateDir);
  const store = Store.exists(stateDir) ? await Store.open(stateDir) : undefined;
  try {
    const tables = store && tablesOf(store);
    if (flags.watermark) {
      if (component === undefined)
        throw new UserError("--watermark needs the name of a bolt: `polybolt state FILE BOLT --watermark TIME`");
      const loaded = await loadTopology(file);
      await requireStopped(topology.name, stateDir);
      const lines = setWatermarkBack(loaded, tables?.checkpoints, component, flags.watermark);
      return console.error(lines.map(printable).join("\n"));
    }
    const number = flags.restore ?? flags.drop;
    if (number === undefined) return show(topology.name, tables, component, flags.json);
    const shelf = tables?.archive.all().find((other) => other.number === number);
    if (!tables || !(shelf || tables.checkpoints.numbered(number)))
      throw new UserError(`${topology.name} has nothing with the number ${number}. \`polybolt state\` lists them.`);
    await requireStopped(topology.name, stateDir);
    if (flags.drop !== undefined) tables.archive.drop(number);
    else {
      const replaced = shelf && tables.archive.restore(shelf);
      if (replaced) console.error(describeShelf(replaced));
    }
    console.error(`number ${number} is ${flags.drop === undefined ? "restored" : "deleted"}`);
  } finally {
    await store?.close();
  }
}

async function requireStopped(name: string, stateDir: string): Promise<void> {
  if (await findHost(stateDir)) throw new UserError(`${name} is running. Stop it first.`, 1);
}

function show(name: string, tables: Tables | undefined, component: string | undefined, json = false): void {
  const last = tables?.checkpoints.current();
  const aside = tables?.archive.all() ?? [];
  const tasks = tables && last ? taskStates(tables.checkpoints, last, component) : [];
  const time = (ms: number) => new Date(ms).toISOString();
  if (json) {
    const watermarks = Object.fromEntries(
      last?.progress.eventTime.map(({ bolt, watermark }) => [bolt, watermark]) ?? [],
    );
    const checkpoint = last
      ? { number: last.number, time: time(last.time), retrying: last.retrying, watermarks, tasks }
      : null;
    console.log(
      JSON.stringify({
        checkpoint,
        set_aside: aside.map(({ number, checkpointTime, letters, reason }) => ({
          number,
          time: checkpointTime === undefined ? null : time(checkpointTime),
          dead_letters: letters,
          reason,
        })),
      }),
    );
    return;
  }
  const lines = [last ? `checkpoint ${last.number} of ${name}, taken ${time(last.time)}` : `${name} has no checkpoint`];
  if (last) {
    const isPosition = ({ role, component }: TaskState) =>
      role === "spout" || !last.progress.stateful.includes(component);
    const rows = tasks.map((task) => [
      task.component,
      task.index + 1,
      task.keys,
      task.bytes,
      isPosition(task) ? shown(task.entries.map(pair).join(", ")) : "",
    ]);
    lines.push(...table(["component", "task", "keys", "bytes", "position"], rows).split("\n"));
    lines.push(...last.progress.eventTime.flatMap(watermarkLines));
    if (last.retrying > 0) lines.push(`${counted(last.retrying, "root")} to retry`);
  }
  for (const task of component === undefined ? [] : tasks) {
    lines.push(
      `task ${task.index + 1}, the first ${counted(task.entries.length, "key")} as stored:`,
      ...task.entries.map((entry) => `  ${shown(pair(entry))}`),
    );
  }
  for (const shelf of aside) lines.push(describeShelf(shelf));
  if (aside.length > 0) lines.push("--restore NUMBER brings one back, and --drop NUMBER deletes one");
  console.log(lines.map(printable).join("\n"));
}

function taskStates(tables: CheckpointTables, manifest: Manifest, only: string | undefined): TaskState[] {
  const components = manifest.shape.filter(({ name }) => only === undefined || name === only);
  if (components.length === 0)
    throw new UserError(
      `the checkpoint has no component ${only}; ${suggest(
        only as string,
        manifest.shape.map(({ name }) => name),
      )}`,
    );
  return components
    .flatMap(({ name, role, tasks }) =>
      Array.from(
        { length: tasks },
        (_, index): TaskState => ({ component: name, role, index, keys: 0, bytes: 0, entries: [] }),
      ),
    )
    .filter(({ component, index }) => manifest.slots.includes(slotOf(component, index)))
    .map((task) => {
      for (const [key, value] of tables.entries(manifest, slotOf(task.component, task.index))) {
        if (task.keys++ < ENTRIES_SHOWN) task.entries.push([key, value.slice(0, 10 * LONGEST_SHOWN)]);
        task.bytes += Buffer.byteLength(key) + Buffer.byteLength(value);
      }
      return task;
    });
}

function pair([key, value]: readonly [string, string]): string {
  return `${key} = ${value}`;
}

function shown(text: string): string {
  return text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text;
}
