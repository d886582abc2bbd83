import type { VNode } from "preact";
import { languageOf } from "../labels.ts";
import { bytes, orDash, percent, timeSpan, whole } from "./format.ts";
import { Badge, Busy, badgeFor, Swatch, Table } from "./parts.tsx";
import { figuresOf, type Run } from "./use-run.ts";
import { Watermarks } from "./watermarks.tsx";

const TITLES = "Component|Language|#Tasks|#In/s|#Out/s|#Acked|#Failed|#Queued|#p50|#p99|#Busy|#CPU|#Memory|#Restarts";

export function Overview({ run, onComponent }: { run: Run; onComponent(name: string): void }): VNode {
  const faultCount = (count: number | undefined) => <span class={count ? "failures" : ""}>{orDash(count, whole)}</span>;
  const rows = run.description.components.map((component) => {
    const { name } = component;
    const figures = figuresOf(run, name);
    const badge = badgeFor(run, name);
    const heading = (
      <div class="name">
        <button type="button" class="link" title={name} onClick={() => onComponent(name)}>
          {name}
        </button>
        {badge && <Badge {...badge} />}
      </div>
    );
    const language = (
      <>
        <Swatch component={component} />
        {languageOf(component).title} <span class="muted">{component.source}</span>
      </>
    );
    const busy = <Busy share={figures?.capacity ?? 0} />;
    const cells = [
      heading,
      language,
      figures?.tasks ?? component.parallelism,
      orDash(figures?.rates.received, whole),
      orDash(figures?.rates.emitted, whole),
      orDash(figures?.acked, whole),
      faultCount(figures?.failed),
      orDash(figures?.queued, whole),
      orDash(figures?.latency_ms?.p50, timeSpan),
      orDash(figures?.latency_ms?.p99, timeSpan),
      busy,
      orDash(figures?.cpu, percent),
      orDash(figures?.memory_bytes, bytes),
      faultCount(figures?.restarts),
    ];
    return { key: name, cells };
  });
  return (
    <div class="scroll">
      <div class="overview">
        <Table label="Components" titles={TITLES.split("|")} rows={rows} />
      </div>
      <Watermarks components={run.figures?.components ?? []} />
    </div>
  );
}
