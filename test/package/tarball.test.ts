import { mkdirSync, renameSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import t from "tap";
import { reservePort } from "../../scripts/setup/ports.ts";
import { packagePath } from "../../src/base/package-root.ts";
import { freshCheckout, run } from "./checkout.ts";
import { checkWordCount, install } from "./installed.ts";

t.setTimeout(800_000);

const LITTER = [
  "adapters/python/src/polybolt/__pycache__/litter.pyc",
  "adapters/python/.mypy_cache/litter",
  "adapters/php/vendor/litter",
  "examples/word-count/.polybolt/word-count/litter",
  "dist/litter.js",
];

const APP = {
  "shout.ts": `
    import { Bolt, type Tuple } from "polybolt/adapter";

    class Shout extends Bolt {
      override process(tup: Tuple): void {
        this.emit([\`\${tup.values[0]}!\`]);
      }
    }
    new Shout().run();`,
  "in.txt": "hello\n",
  "main.ts": `
    import { runTopology, type Summary, TopologyBuilder } from "polybolt";

    const topology = await new TopologyBuilder("shout", { timeout: "60s" })
      .spout("lines", { use: "file", with: { path: "in.txt" } })
      .bolt("shout", { run: "shout.ts", inputs: [{ from: "lines" }], outputs: ["text"] })
      .bolt("print", { use: "stdout", inputs: [{ from: "shout" }] })
      .build();
    const summary: Summary = await runTopology(topology);
    process.exitCode = summary.dead_letters;`,
  "mistakes.ts": `
    import { TopologyBuilder } from "polybolt";

    const builder = new TopologyBuilder("mistakes");
    // @ts-expect-error
    builder.bolt("no unit", { run: "a.py", timeout: "30" });
    // @ts-expect-error
    builder.bolt("no fields", { run: "a.py", inputs: [{ from: "a", grouping: "fields" }] });
    // @ts-expect-error
    builder.spout("both", { run: "a.py", use: "stdin" });
    // @ts-expect-error
    builder.spout("inputs", { use: "stdin", inputs: [] });`,
};

const checkout = freshCheckout(t);
for (const file of LITTER) {
  mkdirSync(dirname(join(checkout, file)), { recursive: true });
  writeFileSync(join(checkout, file), "");
  // The build leaves recent files alone, since a running host may need them.
  utimesSync(join(checkout, file), 0, 0);
}
const tarball = run(checkout, "npm", "pack", "--silent").trim();
const app = install(t, join(checkout, tarball), APP);

t.test("packed in a new clone and installed, polybolt runs the word count", async (t) => checkWordCount(t, app));

t.test("with a linked node_modules, as under pnpm, a built-in loads its library while stdout is a pipe", async (t) => {
  renameSync(join(checkout, "node_modules"), join(checkout, "elsewhere"));
  symlinkSync(packagePath("node_modules"), join(checkout, "node_modules"));
  const spouts = { source: { use: "kafka", with: { brokers: [`127.0.0.1:${await reservePort()}`], topic: "any" } } };
  const bolts = { print: { use: "stdout", inputs: [{ from: "source" }] } };
  writeFileSync(join(app, "linked.json"), JSON.stringify({ spouts, bolts }));
  t.throws(() => run(app, process.execPath, join(checkout, "dist/cli.js"), "run", "linked.json"), {
    stderr: /could not reach Kafka/,
  });
});

t.test("the package has its specs and no caches or leftovers", async (t) => {
  const files = run(checkout, "tar", "--list", "--file", tarball).split("\n");
  for (const file of ["LICENSE", "protocol/batch.md", "dist/topology.schema.json"]) {
    t.ok(files.includes(`package/${file}`), file);
  }
  t.strictSame(
    files.filter((file) => /litter|\/tests?\//.test(file)),
    [],
  );
});

t.test("the library and the adapter have types that take a right program and refuse mistakes", async (t) => {
  const compilerOptions = {
    strict: true,
    target: "ES2022",
    module: "NodeNext",
    types: ["node"],
    typeRoots: [packagePath("node_modules/@types")],
    skipDefaultLibCheck: true,
  };
  writeFileSync(join(app, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  t.equal(run(app, packagePath("node_modules/.bin/tsc")), "");
  t.equal(run(app, process.execPath, "main.js"), '{"text":"hello!"}\n');
});

t.test("the precompiled schema check reports problems", async (t) => {
  writeFileSync(join(app, "bad.yaml"), "spouts: { s: { use: stdin, outputs: [a, a], paralelism: 1 } }");
  t.throws(() => run(app, "node_modules/.bin/polybolt", "check", "bad.yaml"), {
    status: 2,
    stderr: /^bad.yaml:1:41: .*listed twice\nbad.yaml:1:45: .*did you mean "parallelism"\?\n$/,
  });
});
