import type { StoredRoots } from "../model/dead-letter.ts";
import type { Topology } from "../model/topology.ts";
import { rowJson } from "../values/display.ts";
import { scanValues } from "../values/scan.ts";

/** One root as it is stored. */
export interface RootRecord extends Omit<StoredRoots, "rows"> {
  /**
   * The tuple's values as an exact JSON array. Values that JSON cannot express are written as the protocol's escapes.
   */
  readonly values: string;
}

export function recordOf(
  { source, stream, fields, direct, target, attempts, order, rows }: StoredRoots,
  row: number,
): RootRecord {
  const values = rowJson(rows, row);
  return {
    source,
    stream,
    fields,
    attempts,
    values,
    ...(direct && { direct }),
    ...(target && { target }),
    ...(order && { order: { task: order.task, serial: order.serial + row } }),
  };
}

export function storedRootsOf({
  values,
  source,
  stream,
  fields,
  direct,
  target,
  attempts,
  order,
}: RootRecord): StoredRoots {
  const bytes = Buffer.from(values);
  const { offsets, length, flags } = scanValues("json", bytes, 0, bytes.length, "classic");
  return {
    source,
    stream,
    fields,
    direct,
    target,
    attempts,
    order,
    rows: { codec: "json", bytes, offsets, width: length, count: 1, flags },
  };
}

/** Returns the reason why the current topology cannot deliver a stored root, or undefined if it can. */
export function whyNoPlace(
  { source, stream, fields, direct, target }: RootRecord,
  topology: Topology,
): string | undefined {
  const declared = [...topology.spouts, ...topology.bolts].find(({ name }) => name === source)?.outputs.get(stream);
  const what = `the stream "${stream}" of ${source}`;
  if (!declared) return `the topology no longer has ${what}`;
  if (JSON.stringify(declared) !== JSON.stringify(fields))
    return `${what} no longer has the fields ${fields.join(", ")}`;
  const readers = topology.bolts.filter(({ inputs }) =>
    inputs.some((input) => input.from === source && input.stream === stream),
  );
  const receiver = (target ?? direct)?.bolt;
  if (receiver !== undefined)
    return readers.some(({ name }) => name === receiver) ? undefined : `${receiver} no longer reads ${what}`;
  return readers.length > 0 ? undefined : `no bolt reads ${what} any more`;
}
