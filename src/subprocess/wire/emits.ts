import { counted } from "../../base/number-text.ts";
import type { Anchor, Emit } from "../../model/task.ts";
import type { Component } from "../../model/topology.ts";
import { type Rows, sliceRows } from "../../values/rows.ts";
import type { Scan } from "../../values/scan.ts";
import type { Link } from "./driver.ts";

/** An emit as a child worded it, before its values are checked. */
export type Heading = Omit<Emit, "rows" | "refusal">;

/**
 * Passes `count` tuples to the engine in order, each one that cannot be delivered as an emit of its own. Returns the task
 * ids, if the heading asks for them.
 */
export function passEmit(link: Link, heading: Heading, values: Scan, count: number): readonly number[] {
  const { bytes, offsets, rare } = values;
  const rows: Rows = { codec: link.codec, bytes, offsets, width: values.length / count, count, rare };
  const misfit = describeMisfit(link.component, heading.stream, rows.width);
  if (misfit === undefined && !values.refused?.length) return link.events.emit(emitOf(heading, rows)) ?? [];

  const take = slicer(heading, rows);
  const refuse = (refusal: string) => link.events.emit({ ...take(1), needTaskIds: false, refusal });
  if (misfit !== undefined) {
    for (let row = 0; row < count; row++) refuse(misfit);
    return [];
  }
  let next = 0;
  for (const { index, reason } of values.refused ?? []) {
    const row = Math.floor(index / rows.width);
    if (row < next) continue;
    if (row > next) link.events.emit(take(row - next));
    const field = link.component.outputs.get(heading.stream)?.[index % rows.width];
    refuse(`${link.component.name} cannot send field "${field}" of stream "${heading.stream}": it holds ${reason}`);
    next = row + 1;
  }
  if (next < count) link.events.emit(take(count - next));
  return [];
}

/** Spelled out, since a spread with a further key makes a new hidden class each time, and slows all who read it. */
function emitOf({ stream, directTask, needTaskIds, anchors, counts, replay, id }: Heading, rows: Rows): Emit {
  return { stream, directTask, needTaskIds, anchors, counts, replay, id, rows };
}

function describeMisfit({ name, outputs }: Component, stream: string, width: number): string | undefined {
  const fields = outputs.get(stream);
  if (!fields) {
    const declared = [...outputs].map(([known, names]) => `"${known}" [${names.join(", ")}]`).join(", ") || "none";
    return `${name} emitted on stream ${JSON.stringify(stream)}, which is not among its outputs (${declared}); declare the stream and its fields under \`outputs:\``;
  }
  if (fields.length === width) return undefined;
  return `${name} emitted ${counted(width, "value")} on stream "${stream}", which has ${counted(fields.length, "field")} [${fields.join(", ")}]; emit one value per field, or change \`outputs:\``;
}

/** Returns a function that takes the next rows of an emit, with their own anchors and ids. */
function slicer(heading: Heading, rows: Rows): (count: number) => Emit {
  let row = 0;
  let run = 0;
  let takenOfRun = 0;

  function takeAnchors(all: readonly Anchor[], count: number): Pick<Emit, "anchors" | "counts"> {
    const anchors: Anchor[] = [];
    const counts: number[] = [];
    for (let left = count; left > 0; ) {
      const runLength = heading.counts?.[run] ?? 1;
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
      ...heading,
      ...(heading.anchors && takeAnchors(heading.anchors, count)),
      ...(heading.id !== undefined && { id: heading.id + start }),
      rows: sliceRows(rows, start, row),
    };
  };
}
