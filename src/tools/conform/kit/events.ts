import { classicAnchors, idsIn, type Message } from "../../../subprocess/inspect/checks/message.ts";
import { unescapeValue } from "../../../subprocess/inspect/decode/escapes.ts";
import { mapOf, type Value, type ValueMap } from "../../../subprocess/inspect/decode/value.ts";
import { MARKER } from "../../../values/value.ts";

/** What a child did, in terms that are the same on both protocols: one event for each tuple, ack, log and so on. */
export type Event = readonly [kind: string, fields: ValueMap];

/**
 * Inputs are numbered from 1. On the classic protocol, an input's id is the negative of the sum of this base and its
 * number. The base is so large that an adapter which reads the id as a float changes it, and so fails the case.
 */
const CLASSIC_ID_BASE = 9n * 10n ** 18n;

export function classicId(input: number): string {
  return String(-CLASSIC_ID_BASE - BigInt(input));
}

function inputOf(id: string): bigint {
  return -BigInt(id) - CLASSIC_ID_BASE;
}

export function classicEvents(message: Message, exact: ValueMap, isBolt: boolean): Event[] {
  switch (message.command) {
    case "emit": {
      const id = exact.get("id") ?? null;
      const tracking = isBolt
        ? { anchors: sorted(classicAnchors(message).map(inputOf)) }
        : { id, tracked: id !== null };
      return [emitEvent(message, message.tuple ?? [], tracking)];
    }
    case "ack":
    case "fail":
      return [settleEvent(message, exact, inputOf(message.id as string))];
    default:
      return [plainEvent(message, exact)];
  }
}

export function batchEvents(message: Message, exact: ValueMap, isBolt: boolean): Event[] {
  switch (message.command) {
    case "emit": {
      const { count = 0, values = [], replay = "host", id } = message;
      const width = values.length / count;
      const anchors = isBolt ? anchorOfEachRow(message) : [];
      return Array.from({ length: count }, (_, row) => {
        const rowId = id === undefined ? null : BigInt((id as number) + row);
        const tracking = isBolt ? { anchors: anchors[row] } : { id: rowId, replay, tracked: replay !== "none" };
        return emitEvent(message, values.slice(row * width, (row + 1) * width), tracking);
      });
    }
    case "ack":
    case "fail":
      return [...idsIn(message.ids ?? [])].map((id, at, all) =>
        settleEvent(message, exact, BigInt(id), BigInt(all.length), message.times?.[at]),
      );
    case "state":
      return stateEvents(message);
    default:
      return [plainEvent(message, exact)];
  }
}

function emitEvent(
  { stream, task, count = 1 }: Message,
  row: Value[],
  tracking: Record<string, Value | undefined>,
): Event {
  const values = unescapeValue(row);
  const refused = isRefused(row) || undefined;
  return [
    "emits",
    mapOf({
      values,
      stream: stream ?? "default",
      task: task ? BigInt(task) : null,
      refused,
      together: BigInt(count),
      ...tracking,
    }),
  ];
}

/** Makes one event for each input that a message acks or fails. `together` is how many inputs that message settles. */
function settleEvent({ command, reason }: Message, exact: ValueMap, id: bigint, together = 1n, time?: number): Event {
  return [command === "ack" ? "acked" : "failed", mapOf({ id, error: exact.get("error"), together, reason, time })];
}

function stateEvents({ entries, more }: Message): Event[] {
  if (entries === undefined) return [["announced", new Map()]];
  const kinds = entries.filter((_, at) => at % 2 === 1).map((value) => (value === null ? "deleted" : "written"));
  return [...kinds, ...(more ? [] : ["saved"])].map((kind) => [kind, new Map()]);
}

function plainEvent({ command }: Message, exact: ValueMap): Event {
  const kinds: Record<string, string> = { sync: "syncs", log: "logs", error: "errors", metrics: "metrics" };
  const kind = kinds[command ?? ""];
  if (kind === undefined) return ["notices", exact];
  // A flag that is false means the same as one that is absent.
  return [kind, new Map([...exact].filter(([key, value]) => key !== "command" && value !== false))];
}

function anchorOfEachRow({ anchors, counts }: Message): Value[] {
  return ((anchors ?? []) as (number | number[] | null)[]).flatMap((anchor, run) => {
    const ranges = typeof anchor === "number" ? [anchor, 1] : anchor;
    const ids = ranges === null ? null : sorted([...idsIn(ranges)].map(BigInt));
    return Array<Value>(counts?.[run] ?? 1).fill(ids);
  });
}

function sorted(ids: bigint[]): bigint[] {
  return [...new Set(ids)].sort((a, b) => Number(a - b));
}

function isRefused(value: Value): boolean {
  if (Array.isArray(value)) return value.some(isRefused);
  if (!(value instanceof Map)) return false;
  return (value.get(MARKER) as Value[] | undefined)?.[0] === "refused" || isRefused([...value.values()]);
}
