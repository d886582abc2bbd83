import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import t from "tap";
import { lines, range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { notePid } from "./code.ts";
import { boltSource, PHP, PYTHON, RUBY } from "./kinds.ts";
import { isAlive, pidsIn } from "./outcomes.ts";

const KILLS = 100;
const TUPLES_PER_KILL = 10_000;
const CHAIN = [PYTHON, RUBY, PHP];

const randomBytes = (round) => createHash("sha256").update(`kill ${round}`).digest();

t.test("a million numbered tuples through three languages, with 100 kill -9s, lose none", async (t) => {
  const source = (kind) =>
    boltSource(kind, { prepare: notePid("NAME.pids") }).replace(/\[["']\w+["'], (\$?n)\]/, "[$1]");
  const bolt = ({ name, file }, index) => [
    name,
    { run: file, inputs: [{ from: CHAIN[index - 1]?.name ?? "numbers" }], outputs: ["n"] },
  ];
  const folder = project(t, {
    ...Object.fromEntries(CHAIN.map((kind) => [kind.file, source(kind)])),
    "topology.yaml": {
      spouts: { numbers: { use: "stdin" } },
      bolts: {
        ...Object.fromEntries(CHAIN.map(bolt)),
        save: { use: "file", with: { path: "out.jsonl" }, inputs: [{ from: "php" }] },
      },
    },
  });
  const run = folder.start();
  const outputSize = () => statSync(folder.path("out.jsonl"), { throwIfNoEntry: false })?.size ?? 0;
  const killed = new Set();
  const victimIn = (name) => pidsIn(folder, `${name}.pids`).find((pid) => !killed.has(pid) && isAlive(pid));

  // Each kill comes just after new input, and once as much as all the input before that has come out. Otherwise the kills
  // would crowd on the first few roots, and three that find one root alone in its task make it a dead letter.
  let expectedSize = 0;
  for (const round of range(KILLS)) {
    const [choice, delay] = randomBytes(round);
    const pid = await run.until(() => victimIn(CHAIN[choice % CHAIN.length].name));
    const numbers = range(TUPLES_PER_KILL).map((n) => round * TUPLES_PER_KILL + n);
    run.child.stdin?.write(lines(numbers));
    await setTimeout(delay % 16);
    process.kill(pid, "SIGKILL");
    killed.add(pid);
    expectedSize += lines(numbers.map((n) => `{"n":${n}}`)).length;
    await run.until(() => outputSize() >= expectedSize);
  }
  run.child.stdin?.end();
  exited(t, await run.ended, 0);

  const seen = new Uint8Array(KILLS * TUPLES_PER_KILL);
  for (const { n } of folder.rows("out.jsonl")) seen[n] = 1;
  t.equal(seen.indexOf(0), -1, "none is lost");
  const { components } = run.summary;
  t.equal(
    CHAIN.reduce((sum, { name }) => sum + components[name].restarts, 0),
    KILLS,
  );
  t.ok(components.numbers.replayed > 0, `${components.numbers.replayed} were replayed`);
});
