import t from "tap";
import { deadLetters } from "../faults/outcomes.ts";
import { lines, pythonBolt, range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { GATE, gatedTopology, runUnderFire } from "./killing.ts";
import { LANGUAGES, matrix } from "./languages.ts";

const LINES = 40_000;
const isBad = (n) => n % 1000 === 500;

const PICKY = pythonBolt(`
  def process(self, tup):
      if int(tup["line"].split(" ", 1)[0]) % 1000 == 500: raise ValueError()`);

t.jobs = 2;

for (const { language, parallelism } of matrix("py", 2)) {
  t.test(`without state, files and dead letters are exact through kills: ${language} × ${parallelism}`, async (t) => {
    const script = `split.${language}`;
    const topology = gatedTopology(LINES, {
      split: { run: script, parallelism, inputs: [{ from: "gate" }], outputs: ["word"] },
      picky: { run: "picky.py", inputs: [{ from: "gate" }] },
      words: { use: "file", with: { path: "words.txt", format: "lines" }, inputs: [{ from: "split" }] },
    });
    const folder = project(t, {
      "input.txt": lines(range(LINES).map((n) => `${n} a${n} b${n}`)),
      "gate.py": GATE,
      "picky.py": PICKY,
      [script]: LANGUAGES[language].split,
      // A root that is alone in a task when that is killed loses an attempt, so there are some to spare.
      "topology.yaml": { ...topology, attempts: 4 },
    });
    const run = await runUnderFire(folder, LINES, parallelism);
    exited(t, run, 3);
    const words = range(LINES).flatMap((n) => (isBad(n) ? [] : [`a${n}`, `b${n}`]));
    t.ok(
      folder.read("words.txt").trimEnd().split("\n").sort().join() === words.sort().join(),
      "each word is there once",
    );
    const letters = (await deadLetters(folder)).map(({ values }) => Number.parseInt(values[0], 10));
    t.strictSame(
      letters.sort((a, b) => a - b),
      range(LINES).filter(isBad),
    );
    t.equal(run.summary.dead_letters, LINES / 1000);
  });
}
