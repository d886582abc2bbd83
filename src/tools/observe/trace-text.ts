import { counted } from "../../base/number-text.ts";
import { printable, printableLines } from "../../base/printable.ts";
import type { Held, TraceHop, TraceTree } from "../../host/monitor/trace.ts";
import { measure, table, timeSpan } from "./table.ts";

export function traceText(tree: TraceTree): string {
  const hopLines = (hops: readonly TraceHop[], indent: string): string[] =>
    hops.flatMap((hop, index) => {
      const isLast = index === hops.length - 1;
      const below = `${indent}${isLast ? "   " : "│  "}`;
      return [
        printable(
          `${indent}${isLast ? "└─" : "├─"} ${hop.label}${tupleText(hop)}  ${hopStatusText(hop, tree.elapsed_ms)}`,
        ),
        ...(hop.error ? [`${below}  ${printableLines(hop.error, `${below}  `)}`] : []),
        ...hopLines(hop.children, below),
      ];
    });
  return [
    printable(`${tree.label}${tupleText(tree)}`),
    ...hopLines(tree.hops, ""),
    ...(tree.omitted > 0 ? [`and ${counted(tree.omitted, "more hop")}, not followed`] : []),
    printable(outcomeLine(tree)),
  ].join("\n");
}

export function heldText(held: readonly Held[]): string {
  if (held.length === 0) return "no task holds a tuple";
  const rows = held.map(({ label, held_ms, root }) => [
    label,
    measure(held_ms, timeSpan),
    root ? `${root.component}${tupleText(root)}` : "(untracked, or failed already)",
  ]);
  return table(["task", "held for", "root of its oldest tuple"], rows);
}

function tupleText({ stream, values }: { stream: string; values: string }): string {
  return `${stream === "default" ? "" : ` on ${stream}`} ${values}`;
}

function hopStatusText({ status, queued_ms, sent_ms, settled_ms }: TraceHop, nowMs: number): string {
  if (status === "withheld") return "waits for a checkpoint";
  if (sent_ms === null) return `still queued after ${timeSpan(nowMs - queued_ms)}`;
  const outcome = status === "held" ? "still held after" : `${status} after`;
  return `queued ${timeSpan(sent_ms - queued_ms)}, ${outcome} ${timeSpan((settled_ms ?? nowMs) - sent_ms)}`;
}

function outcomeLine({ outcome, elapsed_ms, hops }: TraceTree): string {
  const flat = (level: readonly TraceHop[]): TraceHop[] => level.flatMap((hop) => [hop, ...flat(hop.children)]);
  const tasksWith = (phrase: string, status: TraceHop["status"]) => {
    const labels = new Set(flat(hops).flatMap((hop) => (hop.status === status ? hop.label : [])));
    return labels.size > 0 ? `; ${phrase} ${[...labels].join(", ")}` : "";
  };
  const tasksInvolved =
    tasksWith("failed by", "failed") + tasksWith("still held by", "held") + tasksWith("queued for", "queued");
  return `${outcome === "withheld" ? "acked up to the next checkpoint" : outcome} after ${timeSpan(elapsed_ms)}${tasksInvolved}`;
}
