import { mapOf, same, show, type Value, type ValueMap } from "../../../subprocess/inspect/decode/value.ts";
import type { Event } from "./events.ts";
import { Failure } from "./failure.ts";

/** For these kinds of event, a case lists every event that the child may send. */
const FULL_KINDS = ["reply", "emits", "acked", "failed", "syncs", "metrics"];
/** For these kinds of event, the child may send more than the case lists. */
const OPEN_KINDS = ["logs", "errors", "notices"];
/** For these keys of an `expect`, a case gives only the lowest and the highest number of events. */
const COUNTED_KINDS: Record<string, string> = {
  emitted: "tuples",
  announced: "notices",
  written: "entries written",
  deleted: "entries deleted",
};
/**
 * For these kinds of event, a case may give a single value in place of a map. For example, `acked: [1]` means
 * `acked: [{ id: 1 }]`. This table names the key that the value belongs to.
 */
const SHORTHANDS: Record<string, string> = { emits: "values", acked: "id", failed: "id", notices: "command" };
/**
 * For each kind of event, the key by which the events are sorted before they are compared. The protocol promises no
 * order between streams, or between the acks and fails of different inputs.
 */
const SORT_KEYS: Record<string, string> = { emits: "stream", acked: "id", failed: "id" };
/** These keys hold free text, which only has to contain the expected text. */
const TEXT_KEYS: Value[] = ["error", "msg"];
/** These keys hold numbers, in which 1 and 1.0 are the same. A case gives a number, or the lowest and the highest one. */
const RANGE_KEYS: Value[] = ["timer_in", "event_time", "output_watermark", "lateness", "time"];
/** These keys of an `expect` are not compared with events. They tell `Script` how to wait for the child. */
const MODIFIERS: Value[] = ["pending", "may-exit"];

/**
 * Compares what a child did with one `expect` of a case, and returns the first difference, if any. Only the kinds of
 * event and the keys that the `expect` names are compared.
 */
export function mismatch(expect: ValueMap, events: readonly Event[], stderr: string): Failure | undefined {
  for (const [key, wanted] of expect) {
    if (MODIFIERS.includes(key)) continue;
    const failure = compare(key as string, wanted, events, stderr);
    if (failure !== undefined) return failure;
  }
  return undefined;
}

/**
 * Whether enough events have arrived to compare them with `expect`. If so, further events cannot turn a mismatch into a
 * match.
 */
export function hasEnough(expect: ValueMap, events: readonly Event[], stderr: string): boolean {
  return [...expect].every(([key, wanted]) => {
    if (FULL_KINDS.includes(key as string)) return ofKind(key as string, events).length >= (wanted as Value[]).length;
    return mismatch(new Map([[key, wanted]]), events, stderr) === undefined;
  });
}

/** Gives a copy of `expect` in which `offset` is added to every input number. */
export function renumbered(expect: ValueMap, offset: bigint): ValueMap {
  const shift = (item: Value): Value => {
    if (Array.isArray(item)) return item.map(shift);
    if (item instanceof Map) return renumbered(item, offset);
    return typeof item === "bigint" ? item + offset : item;
  };
  const shifted = (key: Value, wanted: Value): Value => {
    if (key === "emits") return (wanted as Value[]).map((emit) => (emit instanceof Map ? shift(emit) : emit));
    return ["either", "acked", "failed", "id", "anchors"].includes(key as string) ? shift(wanted) : wanted;
  };
  return new Map([...expect].map(([key, wanted]) => [key, shifted(key, wanted)]));
}

function compare(kind: string, wanted: Value, events: readonly Event[], stderr: string): Failure | undefined {
  if (kind === "either") {
    const failures = (wanted as ValueMap[]).map((choice) => mismatch(choice, events, stderr));
    if (failures.includes(undefined)) return undefined;
    const all = (part: "expected" | "actual") => (failures as Failure[]).map((failure) => failure[part]);
    return new Failure(all("expected").join(", or "), all("actual").join(", and "));
  }
  if (kind === "stderr") {
    return stderr.includes(wanted as string) ? undefined : new Failure(`${show(wanted)} on stderr`, "it is not there");
  }
  if (kind === "order") return compareOrder(wanted as string[], events);
  if (kind in COUNTED_KINDS) {
    const [least, most] = wanted as bigint[];
    const { length } = ofKind(kind === "emitted" ? "emits" : kind, events);
    const noun = COUNTED_KINDS[kind];
    return isWithin(wanted, length) ? undefined : new Failure(`${least} to ${most} ${noun}`, `${length} ${noun}`);
  }
  const expected = (wanted as Value[]).map((item) =>
    item instanceof Map ? item : mapOf({ [SHORTHANDS[kind]]: item }),
  );
  return compareEvents(kind, sorted(kind, expected), sorted(kind, ofKind(kind, events)));
}

function compareOrder(expected: string[], events: readonly Event[]): Failure | undefined {
  const kinds = events.map(([kind]) => kind).filter((kind) => expected.includes(kind));
  const runs = kinds.filter((kind, at) => kind !== kinds[at - 1]);
  return same(expected, runs) ? undefined : new Failure(`order: ${show(expected)}`, `order: ${show(runs)}`);
}

function isWithin(range: Value, actual: Value): boolean {
  const [least, most = least] = [range].flat() as (number | bigint)[];
  return (typeof actual === "number" || typeof actual === "bigint") && actual >= least && actual <= most;
}

function compareEvents(kind: string, expected: ValueMap[], actual: ValueMap[]): Failure | undefined {
  const listed = (items: ValueMap[]) => `${kind}: ${items.length === 0 ? "none" : show(items)}`;
  if (OPEN_KINDS.includes(kind)) {
    const missing = expected.filter((wanted) => !actual.some((fields) => matches(wanted, fields)));
    return missing.length === 0 ? undefined : new Failure(`among the ${listed(missing)}`, listed(actual));
  }
  if (expected.length !== actual.length) {
    const counted = (items: ValueMap[]) => (items.length > 1 ? `${items.length} ` : "") + listed(items);
    return new Failure(counted(expected), counted(actual));
  }
  const index = expected.findIndex((wanted, i) => !matches(wanted, actual[i]));
  if (index < 0) return undefined;
  const relevant = new Map([...expected[index].keys()].map((key) => [key, actual[index].get(key) ?? null]));
  return new Failure(`${kind}[${index}]: ${show(expected[index])}`, `${kind}[${index}]: ${show(relevant)}`);
}

function matches(expected: ValueMap, fields: ValueMap): boolean {
  return [...expected].every(([key, wanted]) => {
    const actual = fields.get(key) ?? null;
    if (wanted === null) return actual === null;
    if (RANGE_KEYS.includes(key)) return isWithin(wanted, actual);
    if (key === "on_event_time") return actual instanceof Map && matches(wanted as ValueMap, actual);
    if (key === "profile") return actual !== null;
    if (!TEXT_KEYS.includes(key)) return same(wanted, actual);
    return typeof actual === "string" && [wanted].flat().every((part) => actual.includes(part as string));
  });
}

export function ofKind(kind: string, events: readonly Event[]): ValueMap[] {
  return events.filter((event) => event[0] === kind).map(([, fields]) => fields);
}

function sorted(kind: string, items: ValueMap[]): ValueMap[] {
  const place = (item: ValueMap) => (item.get(SORT_KEYS[kind]) ?? "default") as string | bigint;
  return items.toSorted((a, b) => Number(place(a) > place(b)) - Number(place(a) < place(b)));
}
