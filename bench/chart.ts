import { median, type Result, rounded } from "./results.ts";

const ROW = 26;
const LABELS = 330;
const LONGEST_BAR = 380;

/** Draws a bar for each word count that was measured, in words a second. */
export function chart(results: readonly Result[]): string {
  const rates = new Map<string, { rate: number; isPeer: boolean }>();
  for (const { title, ours, peer } of results.filter((result) => /^Word count|^Unmodified/.test(result.title))) {
    const name = `polybolt, ${title.replace(/^Word count, |, against Storm$/g, "")}`;
    if (!title.startsWith("Word count, against")) rates.set(name, { rate: median(ours.values), isPeer: false });
    if (peer) rates.set(peer.name, { rate: median(peer.values), isPeer: true });
  }
  const sorted = [...rates].sort(([, a], [, b]) => b.rate - a.rate);
  const bars = sorted.map(([name, { rate, isPeer }], row) => {
    const width = Math.max(1, Math.round((LONGEST_BAR * rate) / sorted[0][1].rate));
    return `<g transform="translate(${LABELS} ${(row + 1.5) * ROW})"><text x="-8" y="14" text-anchor="end">${name}</text><rect width="${width}" height="18" fill="${isPeer ? "#9aa4b0" : "#2f6fdd"}"/><text x="${width + 6}" y="14">${rounded(rate)}</text></g>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${LABELS + LONGEST_BAR + 100}" height="${(sorted.length + 2) * ROW}" font-family="sans-serif" font-size="13">
<title>Words counted a second</title>
<rect width="100%" height="100%" fill="white"/>
<text x="${LABELS}" y="22" font-weight="bold">Words counted a second</text>
${bars.join("\n")}
</svg>
`;
}
