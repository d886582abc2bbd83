import { cpSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import tap from "tap";
import { installVirtualenv } from "../../../scripts/setup/tools.ts";
import { packagePath } from "../../../src/base/package-root.ts";
import { loadTopology, locateTopology } from "../../../src/topology/load.ts";
import { exited, project } from "../../support/project.ts";

const VIRTUALENV = packagePath(".tools/streamparse");
// The first install may be slow.
tap.setTimeout(600_000);
await installVirtualenv("streamparse-requirements.txt", VIRTUALENV);

function streamparseProject(t, files) {
  const folder = project(t, files);
  symlinkSync(VIRTUALENV, folder.path(".venv"));
  return folder;
}

const PARTS = `
  from streamparse import Bolt, Spout, Stream

  class Numbers(Spout):
      outputs = [Stream(["n"]), Stream(["n", "why"], name="odd")]

  class Sink(Bolt):
      config = {"topology.tick.tuple.freq.secs": 2}
  `;

tap.test("the project that sparse quickstart writes runs unchanged", async (t) => {
  const folder = streamparseProject(t, {});
  // Under root, sparse asks for this variable.
  await execa(join(VIRTUALENV, "bin/sparse"), ["quickstart", "made"], { cwd: folder.dir, env: { LEIN_ROOT: "1" } });
  cpSync(folder.path("made"), folder.dir, { recursive: true });

  const run = folder.cli(["run", "topologies/wordcount.py"]);
  await run.logged(/word_spout.*logging enabled/);
  const { rows } = await folder.cli(["tap", "topologies/wordcount.py", "count_bolt", "--count", "40"]).ended;
  const dogs = rows.filter(({ word }) => word === "dog").map(({ count }) => count);
  t.equal(rows.length, 40);
  t.ok(dogs.length > 1 && dogs.every((count) => count % 10 === 0), "its bolt counts a dog as ten", { rows });
  exited(t, await folder.cli(["stop", "topologies/wordcount.py"]).ended, 0);
  exited(t, await run.ended, 0);
});

tap.test("streams, groupings, config and the environment's settings carry over", async (t) => {
  const folder = streamparseProject(t, {
    "config.json": { envs: { dev: {}, prod: { options: { a: 1, b: 1 }, log: { path: "/var/log/x", level: "WARN" } } } },
    "src/parts.py": PARTS,
    "src/other.rb": "",
    "topologies/sums.py": `
      from streamparse import Grouping, ShellBolt, Topology
      from parts import Numbers, Sink
      print("noise")

      class Sums(Topology):
          config = {"b": 2**63 + 1}
          numbers = Numbers.spec(name="source")
          sink = Sink.spec(inputs={numbers["odd"]: Grouping.fields("why"), numbers["default"]: Grouping.GLOBAL},
                           par={"dev": 1, "prod": 3})
          other = ShellBolt.spec(command="ruby", script="other.rb", inputs=[numbers], outputs=["x"])
      `,
  });
  const file = folder.path("topologies/sums.py");
  const { name, dir, spouts, bolts } = await loadTopology(file, { environment: "prod" });
  t.same({ name, dir }, { name: "sums", dir: folder.dir });
  t.same(await locateTopology(file), { name, dir });
  t.same(Object.fromEntries(spouts[0].outputs), { default: ["n"], odd: ["n", "why"] });
  t.strictSame(spouts[0].config, { a: 1, b: 2n ** 63n + 1n, "pystorm.log.level": "warn" });
  t.match(bolts[0], { name: "sink", parallelism: 3, tickMs: 2000 });
  t.match(bolts[0].inputs, [
    { from: "source", stream: "odd", grouping: { type: "fields", fields: ["why"] } },
    { from: "source", stream: "default", grouping: { type: "global" } },
  ]);
  t.match(bolts[1].source, { run: ["ruby", "other.rb"], cwd: folder.path("src") });
  await t.rejects(loadTopology(file), /config.json:1:1: choose an environment with --environment, from: dev, prod/);
});

tap.test("faults are told at their lines", async (t) => {
  const folder = streamparseProject(t, {
    "src/parts.py": PARTS,
    "topologies/java.py": `
      from streamparse import Grouping, JavaSpout, Topology
      from parts import Sink

      class Mixed(Topology):
          feed = JavaSpout.spec(full_class_name="com.acme.Feed", args_list=[], outputs=["n"])
          sink = Sink.spec(inputs={feed: Grouping.custom_object("com.acme.Route", [])})
      `,
  });
  const check = async () => {
    const run = await folder.cli(["check", "topologies/java.py"]).ended;
    exited(t, run, 2);
    return run.stderr.trim().split("\n");
  };
  const lines = await check();
  t.equal(lines.length, 2);
  t.match(lines, [
    /^topologies\/java.py:5:5: the spout "feed" .* com.acme.Feed/,
    /^topologies\/java.py:6:5: .* com.acme.Route/,
  ]);
  writeFileSync(folder.path("src/parts.py"), "\nimport nothing_here\n");
  t.same(await check(), ["src/parts.py:2:1: ModuleNotFoundError: No module named 'nothing_here'"]);
});

tap.test("without streamparse, the message says where to install it", async (t) => {
  const run = await project(t, { "topologies/a.py": "" }).cli(["check", "topologies/a.py"]).ended;
  exited(t, run, 2);
  t.match(
    run.stderr,
    /cannot import streamparse.*install streamparse in the project's .venv.*name it in a topology file/,
  );
});
