import { appendFileSync } from "node:fs";
import type { Test } from "tap";
import { lines } from "../support/components.ts";
import { type Project, project } from "../support/project.ts";

/** 2023-11-14T22:14:00Z, which is the start of a minute and of two minutes. */
export const T = 1_700_000_040;

/** Sums `n` by the minute, and emits each sum with its window's start. */
const SUM = `
  from polybolt import Tumbling, WindowBolt

  class Sum(WindowBolt):
      window = Tumbling(60)

      def event_time(self, tup):
          return tup["time"]

      def start(self):
          return 0

      def fold(self, total, tup):
          return total + tup["n"]

      def result(self, window, total):
          self.emit([window.start, total])

  Sum().run()
`;

const FIELDS = ["time", "n"];

/** A spout that follows the file `NAME.jsonl`. */
export const following = (name: string) => ({
  use: "file",
  with: { path: `${name}.jsonl`, format: "jsonl", follow: true },
  outputs: FIELDS,
});

export const summing = (...sources: string[]) => ({
  run: "sum.py",
  inputs: sources.map((from) => ({ from })),
  outputs: FIELDS,
});

/** A project with this topology, the script of `summing`, and an empty file for each spout. */
export function eventTimeProject(t: Test, topology): Project {
  const inputs = Object.keys(topology.spouts).map((name) => [`${name}.jsonl`, ""]);
  return project(t, {
    ...Object.fromEntries(inputs),
    "sum.py": SUM,
    "topology.yaml": { checkpoint: "50ms", ...topology },
  });
}

export function addEvents(folder: Project, spout: string, ...times: number[]): void {
  appendFileSync(folder.path(`${spout}.jsonl`), lines(times.map((time) => JSON.stringify({ time, n: 1 }))));
}
