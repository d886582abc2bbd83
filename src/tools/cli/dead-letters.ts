import { counted } from "../../base/number-text.ts";
import { printable, printableLines } from "../../base/printable.ts";
import { UserError } from "../../base/user-error.ts";
import { askHost } from "../../host/control/control.ts";
import { findHost } from "../../host/control/control-socket.ts";
import { startHost } from "../../host/host.ts";
import { safeJson, textLog } from "../../host/log/text-log.ts";
import type { ReplayResult } from "../../host/replay.ts";
import type { DeadLetters, StoredLetter } from "../../storage/dead-letters.ts";
import { stateDirOf } from "../../storage/state-dir.ts";
import { Store } from "../../storage/store.ts";
import { tablesOf } from "../../storage/tables.ts";
import { loadTopology, locateTopology } from "../../topology/load.ts";
import { printEnding, topologyArguments, waitForRun } from "./run-ending.ts";
import { printPart } from "./standard-streams.ts";

const LONGEST_SHOWN = 400;

export interface LetterFlags {
  readonly stateDir?: string;
  readonly json?: boolean;
}

export function list(file: string, ids: readonly number[], flags: LetterFlags): Promise<number> {
  return withLetters(file, ids, flags, async (letters) => {
    let earlierError: string | undefined;
    for (const letter of letters.select(ids)) {
      const text = flags.json ? asJson(letter) : asText(letter, letter.error === earlierError);
      earlierError = letter.error;
      if (!(await printPart(`${text}\n`))) break;
    }
    return 0;
  });
}

export function drop(file: string, ids: readonly number[], flags: LetterFlags): Promise<number> {
  return withLetters(file, ids, flags, async (letters) => {
    const dropped = Array.from(letters.select(ids), ({ id }) => id);
    letters.remove(dropped);
    console.error(`dropped ${counted(dropped.length, "dead letter")}`);
    return 0;
  });
}

/**
 * Replays dead letters through the running topology. If the topology is not running, this starts its bolts without its
 * spouts.
 */
export async function replay(file: string, ids: readonly number[], flags: LetterFlags): Promise<number> {
  let stateDir: string | undefined;
  await withLetters(file, ids, flags, async (letters, dir) => {
    letters.select(ids);
    stateDir = dir;
    return 0;
  });
  if (stateDir === undefined) return 0;
  const running = await findHost(stateDir);
  if (running) return tell(await askHost<ReplayResult>(running.socket, { command: "replay", ids }));

  const log = textLog();
  const host = await startHost(await loadTopology(file), { stateDir, log, replayOnly: ids });
  const summary = await waitForRun(host, log);
  printEnding(summary, topologyArguments(file, flags.stateDir));
  const result = await Promise.race([host.replayed, undefined]);
  const exitCode = result ? tell(result) : 3;
  return summary.exit_code || exitCode;
}

function tell({ replayed, failedAgain, late, skipped }: ReplayResult): number {
  console.error(
    `replayed ${counted(replayed, "dead letter")}${failedAgain > 0 ? `, of which ${failedAgain} failed again` : ""}`,
  );
  if (late > 0) {
    console.error(
      `${counted(late, "tuple")} could not count, because the window had closed. Give the bolt a late_stream and replay again, or set its watermark back with \`polybolt state\`.`,
    );
  }
  for (const [cause, count] of Object.entries(skipped))
    console.error(printable(`left ${counted(count, "dead letter")}: ${cause}`));
  return failedAgain > 0 || Object.keys(skipped).length > 0 ? 3 : 0;
}

async function withLetters(
  file: string,
  ids: readonly number[],
  flags: LetterFlags,
  use: (letters: DeadLetters, stateDir: string) => Promise<number>,
): Promise<number> {
  const topology = await locateTopology(file);
  const stateDir = stateDirOf(topology, flags.stateDir);
  const store = Store.exists(stateDir) ? await Store.open(stateDir) : undefined;
  try {
    const { letters, archive } = store ? tablesOf(store) : {};
    const aside = archive?.all().reduce((sum, shelf) => sum + shelf.letters, 0) ?? 0;
    if (aside > 0)
      console.error(`earlier runs left ${counted(aside, "dead letter")}, set aside; see \`polybolt state\``);
    if (letters && letters.count > 0) return await use(letters, stateDir);
    if (ids.length > 0) throw new UserError(`${topology.name} has no dead letters`);
    console.error(`${topology.name} has no dead letters`);
    return 0;
  } finally {
    await store?.close();
  }
}

function asJson({ values, raw, time, needsState: _, ...rest }: StoredLetter): string {
  const known = {
    ...rest,
    time: new Date(time).toISOString(),
    ...(raw && { raw: { codec: raw.codec, base64: Buffer.from(raw.bytes).toString("base64") } }),
  };
  // The values are JSON already, and parsing them would alter big integers and whole floats.
  return `${safeJson(known).slice(0, -1)},"values":${values}}`;
}

function asText(letter: StoredLetter, sameError: boolean): string {
  const { id, time, source, stream, values, error } = letter;
  const shown = values.length > LONGEST_SHOWN ? `${values.slice(0, LONGEST_SHOWN)}…` : values;
  const from = stream === "default" ? source : `${source}:${stream}`;
  const head = `${id}  ${new Date(time).toISOString()}  from ${from}  ${failureText(letter)}`;
  return printableLines(`${head}\n${shown}\n${sameError ? "(the same error)" : error}`, "    ");
}

/**
 * Says where and why a dead letter failed, and after how many attempts. The attempts are left out for a tuple that a
 * bolt rejected for its event time, because such a tuple is never retried.
 */
function failureText({ reason, component, task, attempts }: StoredLetter): string {
  const label = `${component}[${task}]`;
  if (reason === "late") return `late for ${label}`;
  if (reason === "future") return `too far in the future for ${label}`;
  return `${reason} in ${label}  ${counted(attempts, "attempt")}`;
}
