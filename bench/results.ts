import type { Comparison } from "./comparisons.ts";

export interface Result {
  readonly title: string;
  readonly ours: { readonly unit: string; readonly values: readonly number[] };
  readonly peer?: { readonly name: string; readonly unit: string; readonly values: readonly number[] };
  /** The median of each round's ratio to the peer. Without a peer, it is the median of the figure itself. */
  readonly median: number;
  readonly lowest: number;
  readonly highest: number;
  readonly target?: { readonly bound: "at least" | "at most"; readonly value: number; readonly met: boolean };
}

export function resultOf(
  { title, ours, peer, atLeast, atMost }: Comparison,
  ourValues: number[],
  peerValues: number[],
): Result {
  const figures = ourValues.map((value, round) => (peer ? value / peerValues[round] : value));
  const middle = median(figures);
  return {
    title,
    ours: { unit: ours.unit, values: ourValues },
    ...(peer && { peer: { name: peer.name, unit: peer.unit, values: peerValues } }),
    median: middle,
    lowest: Math.min(...figures),
    highest: Math.max(...figures),
    ...(atLeast !== undefined && { target: { bound: "at least", value: atLeast, met: middle >= atLeast } }),
    ...(atMost !== undefined && { target: { bound: "at most", value: atMost, met: middle <= atMost } }),
  };
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function rounded(value: number): string {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}

export function markdownTable(results: readonly Result[]): string {
  const rows = results.map(({ title, ours, peer, median: middle, lowest, highest, target }) => {
    const spread = ours.values.length > 1 ? `(${rounded(lowest)}–${rounded(highest)})` : "(once)";
    const figure = `${rounded(median(ours.values))} ${ours.unit}`;
    const compared = peer
      ? [figure, `${peer.name}: ${rounded(median(peer.values))}`, `**${rounded(middle)}** ${spread}`]
      : [`**${figure}** ${spread}`, "", ""];
    return [
      title,
      ...compared,
      target ? `${target.bound} ${rounded(target.value)}${target.met ? "" : ": **missed**"}` : "",
    ];
  });
  const header = ["Measure", "polybolt", "Compared with", "Ratio (lowest–highest)", "Target"];
  return [header, header.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
}
