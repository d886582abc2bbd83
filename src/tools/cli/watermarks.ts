import { dateText } from "../../base/number-text.ts";
import { shellWord } from "../../base/shell-word.ts";
import { suggest } from "../../base/suggest.ts";
import { UserError } from "../../base/user-error.ts";
import { Graph } from "../../model/graph.ts";
import type { SavedEventTime } from "../../model/run-store.ts";
import type { Topology } from "../../model/topology.ts";
import type { CheckpointTables } from "../../storage/checkpoint-tables.ts";
import type { TimeArgument } from "./arguments.ts";

/** Describes a stored watermark, and says how to set it back if it is in the future. */
export function watermarkLines(saved: SavedEventTime): string[] {
  return [`the watermark of ${saved.bolt} is ${timeText(saved.watermark)}`, ...futureWarning(saved)];
}

/**
 * Sets back the watermarks of a bolt and of the bolts downstream of it, in the current checkpoint. Returns the lines
 * that tell the user what has changed. The topology must not be running.
 */
export function setWatermarkBack(
  topology: Topology,
  checkpoints: CheckpointTables | undefined,
  name: string,
  { seconds: time, lacksZone }: TimeArgument,
): string[] {
  const manifest = checkpoints?.current();
  const before = manifest?.progress.eventTime ?? [];
  if (!checkpoints || !manifest || before.length === 0)
    throw new UserError(`${topology.name} has no checkpoint with a watermark, so there is none to set back.`);
  const named = before.find(({ bolt }) => bolt === name);
  if (!named) {
    const names = before.map(({ bolt }) => bolt);
    throw new UserError(`the checkpoint has no watermark of ${name}; ${suggest(name, names)}`);
  }
  const zone = topology.bolts.find((bolt) => bolt.name === name)?.timezone ?? "UTC";
  if (lacksZone && zone !== "UTC") {
    throw new UserError(
      `${name} has the timezone ${zone}, so a time with no zone is ambiguous here. End it with Z or an offset, as in 2024-05-01T12:00+02:00.`,
    );
  }
  if (highestTime(named) <= time) {
    throw new UserError(
      `the watermark of ${name} is ${timeText(named.watermark)}, which is not after ${timeText(time)}. A watermark can only be set back.`,
    );
  }
  const graph = new Graph(topology);
  const downstream = before.filter(
    (saved) => saved !== named && graph.feeds(name, saved.bolt) && highestTime(saved) > time,
  );
  const changed = [named, ...downstream];
  const eventTime = before.map((saved) => (changed.includes(saved) ? lowered(saved, time) : saved));
  checkpoints.replaceProgress(manifest, { ...manifest.progress, eventTime });
  return [
    changeText(named, time),
    ...downstream.map((saved) => `${changeText(saved, time)}, because it is downstream of ${name}`),
    "All state is kept. A window that had closed gives a second result if more tuples come for it.",
    "The late dead letters from after that time can now be replayed. Run `polybolt dead-letters replay` before the next run moves the watermark past them.",
    ...eventTime.flatMap(futureWarning),
  ];
}

function lowered(saved: SavedEventTime, time: number): SavedEventTime {
  return {
    ...saved,
    ...(saved.watermark > time && { watermark: time, isReset: true }),
    ...(saved.output !== undefined && { output: Math.min(saved.output, time) }),
    seen: saved.seen.map(([input, seen]) => [input, Math.min(seen, time)]),
  };
}

/**
 * Returns the highest of a bolt's watermark and the times that its inputs have sent. An input's time above the
 * watermark matters, because the watermark moves up to that time when the other inputs become idle.
 */
function highestTime({ watermark, seen }: SavedEventTime): number {
  return Math.max(watermark, ...seen.map(([, time]) => time));
}

function changeText(saved: SavedEventTime, time: number): string {
  const what = saved.watermark > time ? "the watermark" : "the highest time from the inputs";
  const from = saved.watermark > time ? saved.watermark : highestTime(saved);
  return `${what} of ${saved.bolt} is set back from ${dateText(from)} to ${dateText(time)}`;
}

function futureWarning(saved: SavedEventTime): string[] {
  const now = Date.now() / 1000;
  if (highestTime(saved) <= now) return [];
  const problem =
    saved.watermark > now
      ? `The watermark of ${saved.bolt} is in the future, so tuples of the present are late.`
      : `An input of ${saved.bolt} has sent the future time ${dateText(highestTime(saved))}, and the watermark may move there.`;
  return [`${problem} To set it back, run \`polybolt state FILE ${shellWord(saved.bolt)} --watermark TIME\`.`];
}

function timeText(seconds: number): string {
  return seconds > -Infinity ? `${seconds} (${dateText(seconds)})` : "not set yet";
}
