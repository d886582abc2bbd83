import { counted } from "../../base/number-text.ts";
import type { Anchor, Emit } from "../../model/task.ts";
import type { Component } from "../../model/topology.ts";
import { type Rows, sliceRows } from "../../values/rows.ts";
import type { Scan } from "../../values/scan.ts";
import type { Link } from "./driver.ts";

/** The fields of an emit as the child sent them, without the tuples' values, which are checked separately. */
export type EmitHeader = Omit<Emit, "rows" | "refusal">;

/**
 * Passes `count` tuples to the engine, in order. Each tuple that cannot be delivered is passed as a separate emit with
 * the reason. Returns the ids of the receiving tasks if the header asks for them.
 */
export function passEmit(link: Link, header: EmitHeader, values: Scan, count: number): readonly number[] {
  const { bytes, offsets, flags } = values;
  const rows: Rows = { codec: link.codec, bytes, offsets, width: values.length / count, count, flags };
  const mismatch = describeOutputMismatch(link.component, header.stream, rows.width);
  if (mismatch === undefined && !values.refused?.length) return link.events.emit(emitOf(header, rows)) ?? [];

  const take = createSplitter(header, rows);
  const refuse = (refusal: string) => link.events.emit({ ...take(1), needTaskIds: false, refusal });
  if (mismatch !== undefined) {
    for (let row = 0; row < count; row++) refuse(mismatch);
    return [];
  }
  let next = 0;
  for (const { index, reason } of values.refused ?? []) {
    const row = Math.floor(index / rows.width);
    if (row < next) continue;
    if (row > next) link.events.emit(take(row - next));
    const field = link.component.outputs.get(header.stream)?.[index % rows.width];
    refuse(`${link.component.name} cannot send field "${field}" of stream "${header.stream}": it holds ${reason}`);
    next = row + 1;
  }
  if (next < count) link.events.emit(take(count - next));
  return [];
}

/**
 * Builds an emit. The fields are listed one by one, because spreading an object and adding a key would make V8 create a
 * new hidden class each time, which slows down all code that reads emits.
 */
function emitOf({ stream, directTask, needTaskIds, anchors, counts, replay, id }: EmitHeader, rows: Rows): Emit {
  return { stream, directTask, needTaskIds, anchors, counts, replay, id, rows };
}

function describeOutputMismatch({ name, outputs }: Component, stream: string, width: number): string | undefined {
  const fields = outputs.get(stream);
  if (!fields) {
    const declared = [...outputs].map(([known, names]) => `"${known}" [${names.join(", ")}]`).join(", ") || "none";
    return `${name} emitted on stream ${JSON.stringify(stream)}, which is not among its outputs (${declared}); declare the stream and its fields under \`outputs:\``;
  }
  if (fields.length === width) return undefined;
  return `${name} emitted ${counted(width, "value")} on stream "${stream}", which has ${counted(fields.length, "field")} [${fields.join(", ")}]; emit one value per field, or change \`outputs:\``;
}

/** Returns a function that splits an emit. Each call returns the next `count` rows, with their anchors and ids. */
function createSplitter(header: EmitHeader, rows: Rows): (count: number) => Emit {
  let row = 0;
  let run = 0;
  let takenOfRun = 0;

  function takeAnchors(all: readonly Anchor[], count: number): Pick<Emit, "anchors" | "counts"> {
    const anchors: Anchor[] = [];
    const counts: number[] = [];
    for (let left = count; left > 0; ) {
      const runLength = header.counts?.[run] ?? 1;
      const taken = Math.min(left, runLength - takenOfRun);
      anchors.push(all[run]);
      counts.push(taken);
      left -= taken;
      takenOfRun = (takenOfRun + taken) % runLength;
      if (takenOfRun === 0) run++;
    }
    return { anchors, counts };
  }

  return (count) => {
    const start = row;
    row += count;
    return {
      ...header,
      ...(header.anchors && takeAnchors(header.anchors, count)),
      ...(header.id !== undefined && { id: header.id + start }),
      rows: sliceRows(rows, start, row),
    };
  };
}
