import type { VNode } from "preact";
import type { ComponentFigures } from "../../../host/monitor/figures.ts";
import { heldBackText, lagText, watermarkText } from "../../observe/event-time-text.ts";
import { orDash, whole } from "./format.ts";
import { Table } from "./parts.tsx";

const TITLES = ["Bolt", "Watermark", "#Lag", "#Behind newest", "#Late", "Held back because"];

/** Shows a table of the watermarks of the bolts that use event time. It shows nothing if there are no such bolts. */
export function Watermarks({ components }: { components: readonly ComponentFigures[] }): VNode | null {
  const rows = components.flatMap(({ name, event_time: figures }) => {
    if (!figures) return [];
    const cells = [
      <strong key="name">{name}</strong>,
      watermarkText(figures),
      orDash(figures.lag_seconds, lagText),
      orDash(figures.behind_newest_seconds, lagText),
      <span key="late" class={figures.late > 0 ? "failures" : ""}>
        {whole(figures.late)}
      </span>,
      heldBackText(figures),
    ];
    return { key: name, cells };
  });
  if (rows.length === 0) return null;
  return (
    <div class="watermarks">
      <Table label="Watermarks" titles={TITLES} rows={rows} />
    </div>
  );
}
