import { rmSync, writeFileSync } from "node:fs";
import t from "tap";
import { range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { exists, raise, when } from "./code.ts";
import { BATCH, PYSTORM, sideBySide } from "./kinds.ts";
import { entries, printed } from "./outcomes.ts";
import { endless } from "./spouts.ts";

const KINDS = [...BATCH, PYSTORM];
const SPOUTS_OF = {
  "each bolt has a spout of its own": (name) => `${name}-in`,
  "all the bolts read one spout": () => "numbers",
};

t.jobs = 2;

// Long outages are tested on the fake clock, in test/simulation/outages.test.ts.
for (const [layout, spoutOf] of Object.entries(SPOUTS_OF)) {
  t.test(`a database that is down is reported, and costs no root: ${layout}`, async (t) => {
    const spouts = Object.fromEntries(KINDS.map(({ name }) => [spoutOf(name), { run: "endless.py", outputs: ["n"] }]));
    const files = sideBySide(KINDS, { process: when(exists("down"), raise("connection refused")) }, { spouts });
    for (const { name } of KINDS) files["topology.yaml"].bolts[name].inputs = [{ from: spoutOf(name) }];
    const folder = project(t, { ...files, "endless.py": endless(0.005) });
    const run = folder.start();
    await run.until(() => KINDS.every(({ name }) => printed(run, name).length > 50));
    writeFileSync(folder.path("down"), "");
    const isReported = ({ name }) => run.stderr.includes(`warning: ${name}: fails everything that it gets`);
    await run.until(() => KINDS.every(isReported));
    rmSync(folder.path("down"));
    await run.logged(/works again/);
    run.child.kill("SIGTERM");
    exited(t, await run.ended, 0);

    const { components, dead_letters } = run.summary;
    t.equal(dead_letters, 0);
    for (const { name } of KINDS) {
      const { emitted } = components[spoutOf(name)];
      t.ok([...new Set(printed(run, name))].join() === range(emitted).join(), `${name} lost none`);
      t.match(entries(run, name).join("\n"), "connection refused", `${name} says why`);
      t.equal(components[name].restarts, 0);
    }
  });
}
