import type { StoredRoots } from "../../model/dead-letter.ts";
import type { Roots } from "./roots.ts";

/** Describes roots by names and indexes, which stay valid in a later run. */
export function storedForm({ init: { route, rows }, origin, history }: Roots): StoredRoots {
  const stored = {
    source: origin.component,
    stream: origin.stream,
    fields: origin.fields,
    rows,
    attempts: history.failures,
  };
  if (route.task === undefined) return stored;
  const [{ reader }] = route.edges;
  const index = reader.inboxes.findIndex(({ task }) => task === route.task);
  const place = { bolt: reader.bolt.name, index: Math.max(0, index) };
  return route.isAssigned ? { ...stored, target: place } : { ...stored, direct: place };
}
