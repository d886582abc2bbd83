import { mkdirSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { packagePath } from "../src/base/package-root.ts";
import { chart } from "./chart.ts";
import { COMPARISONS } from "./comparisons.ts";
import { markdownTable, resultOf, rounded } from "./results.ts";

const { values, positionals } = parseArgs({
  options: { rounds: { type: "string", default: "3" } },
  allowPositionals: true,
});
const rounds = Number(values.rounds);
const matches = (title: string) => positionals.some((text) => title.toLowerCase().includes(text.toLowerCase()));
const chosen = COMPARISONS.filter(({ title }) => positionals.length === 0 || matches(title));
if (chosen.length === 0 || !Number.isInteger(rounds) || rounds < 1) {
  console.error(
    `Usage: npm run bench -- [--rounds N] [TEXT…], where TEXT is part of one of:\n${COMPARISONS.map(({ title }) => `  ${title}`).join("\n")}`,
  );
  process.exit(2);
}

// Each round measures every program once. So if the machine's speed changes over time, both sides of a ratio change
// alike.
const figures = chosen.map(() => ({ ours: [] as number[], peer: [] as number[] }));
for (let round = 0; round < rounds; round++) {
  for (const [index, { title, ours, peer, slow }] of chosen.entries()) {
    if (slow && round > 0 && positionals.length === 0) continue;
    const taken = figures[index];
    if (peer) taken.peer.push(await peer.take(round));
    taken.ours.push(await ours.take(round));
    console.error(
      `round ${round + 1}: ${title}: ${rounded(taken.ours[round])} ${ours.unit}${peer ? ` against ${rounded(taken.peer[round])}` : ""}`,
    );
  }
}

const results = chosen.map((comparison, index) => resultOf(comparison, figures[index].ours, figures[index].peer));
const machine = `${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}`;
const folder = packagePath("bench/results");
mkdirSync(folder, { recursive: true });
writeFileSync(`${folder}/results.json`, `${JSON.stringify({ machine, rounds, results }, null, 2)}\n`);
writeFileSync(`${folder}/chart.svg`, chart(results));
console.log(
  `\n${markdownTable(results)}\n\nThe median of ${rounds} rounds on ${machine}. See also results.json and chart.svg in ${folder}.`,
);
