import { chmodSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { classicTuple, launch, scratch, tuples } from "./host.ts";

t.jobs = 2;

async function processOne(t, files, env) {
  const host = launch(t, files, env);
  await host.handshake(["msgpack", "json"]);
  await host.ask({ command: "prepare" });
  return { host, ...(await host.ask(tuples(["hi"]))) };
}

t.test("TypeScript runs in a bare folder, with its own line numbers", async (t) => {
  const { fails } = await processOne(t, {
    "bolt.ts": `import { Bolt, Tuple } from "polybolt/adapter";
      import { refuse } from "./refuse.ts";
      import { Mark } from "./mark.js";
      import { twice } from "./lib";
      interface Fields {
        value: string;
      }
      class Subject extends Bolt<Fields> {
        process(tuple: Tuple<Fields>): void { refuse(twice(tuple.get("value")) + Mark.Bang); }
      }
      new Subject().run();`,
    "refuse.ts": "type Text =\n  string;\nexport function refuse(text: Text): never { throw new Error(text); }",
    "mark.ts": 'export enum Mark { Bang = "!" }',
    "lib/index.ts": "export const twice = (text: string) => text + text;",
  });
  t.match(fails[0].error, /hihi!\n.*refuse\.ts:3:.*\n.*bolt\.ts:9:/);
});

async function printed(t, files, env) {
  const host = launch(t, files, env);
  await host.exited;
  return host.stderr;
}

t.test("loading prints no warning", async (t) => {
  t.equal(
    await printed(t, { "a.ts": 'import "polybolt/adapter"; console.log(await ("loaded" as string));' }),
    "loaded\n",
  );
});

const own = { "own.ts": 'import { Bolt } from "polybolt/adapter"; export const name: string = Bolt.name;' };
for (const [kind, files] of Object.entries({
  "a top-level await": { "a.ts": 'import { name } from "./own.ts"; console.log(await name);' },
  "a cycle": { "a.ts": 'import "./a.ts"; import { name } from "./own.ts"; console.log(name);' },
  "import()": { "a.ts": 'import("./own.ts").then(({ name }) => console.log(name));' },
  "import() in CommonJS": {
    "a.cjs": 'require("./b.cjs");',
    "b.cjs": 'import("./own.ts").then((own) => console.log(own.name));',
  },
  "a package": {
    "a.mjs": 'import "p";',
    "node_modules/p/index.js": 'import("../../own.ts").then((own) => console.log(own.name));',
  },
})) {
  t.test(`a program with ${kind} loads too`, async (t) => t.equal(await printed(t, { ...files, ...own }), "Bolt\n"));
}

t.test("the cache is used only while it is whole and private", async (t) => {
  const env = { XDG_CACHE_HOME: join(scratch, "own-cache") };
  const folder = join(env.XDG_CACHE_HOME, "polybolt/typescript");
  const run = () => printed(t, { "a.ts": 'console.error("fresh" as string);' }, env);
  await run();
  const slot = join(folder, readdirSync(folder)[0]);
  writeFileSync(slot, "{");
  t.equal(await run(), "fresh\n");
  const { key, compiled } = JSON.parse(readFileSync(slot, "utf8"));
  writeFileSync(slot, JSON.stringify({ key, compiled: { ...compiled, code: 'console.error("cached")' } }));
  t.equal(await run(), "cached\n");
  chmodSync(folder, 0o777);
  t.equal(await run(), "fresh\n");
});

t.test("a unit test imports a component's file without running it", async (t) => {
  const files = {
    "a.test.ts": `import { Echo } from "./echo.ts"; import { testBolt } from "polybolt/adapter/testing";
      const bolt = await testBolt(new Echo(), { inputs: ["a"], outputs: ["a"] });
      await bolt.feed([1]);
      console.log(bolt.emitted());`,
    "echo.ts": `import { Bolt } from "polybolt/adapter";
      export class Echo extends Bolt { process(tuple) { this.emit(tuple.values); } }
      new Echo().run();`,
  };
  t.equal(await printed(t, files), "[ [ 1 ] ]\n");
});

t.test("a syntax error names its place", async (t) => {
  const host = launch(t, { "bolt.ts": "const a: number = 1;\nconst = 2;" });
  t.equal(await host.exited, 1);
  t.match(host.stderr, /SyntaxError.*\n.*bolt\.ts:2:/);
});

t.test("the package's plain name gets advice", async (t) => {
  t.match(await printed(t, { "bolt.ts": 'import "polybolt";' }), 'import from "polybolt/adapter"');
});

const echo = "new (class extends Bolt { process(tuple) { this.emit(tuple.values); } })().run();";
const importing = `import { Bolt } from "polybolt/adapter"; ${echo}`;

for (const source of [importing, `const { Bolt } = require("polybolt/adapter"); ${echo}`]) {
  t.test(`JavaScript finds the adapter: ${source.slice(0, 16)}`, async (t) => {
    const { host, values } = await processOne(t, { "bolt.js": source });
    await host.close();
    t.strictSame([values, host.wire, host.stderr], [["hi"], "msgpack", ""]);
  });
}

t.test("JSON is chosen where msgpackr would alter text", async (t) => {
  const { host } = await processOne(t, { "bolt.js": importing }, { MSGPACKR_NATIVE_ACCELERATION_DISABLED: "true" });
  t.equal(host.wire, "json");
});

t.test("an installed adapter wins over the bundled one", async (t) => {
  const host = launch(t, {
    "bolt.ts": 'import "polybolt/adapter";',
    "node_modules/polybolt/package.json": '{"exports":{"./adapter":"./own.js"}}',
    "node_modules/polybolt/own.js": "process.exit(7);",
  });
  t.equal(await host.exited, 7);
});

t.test("Storm's own adapter works under the hooks", async (t) => {
  const host = launch(t, {
    "bolt.js": `const { BasicBolt } = require("./storm");
      const bolt = new BasicBolt();
      bolt.process = (tuple, done) => done();
      if (require.main === module) bolt.run();`,
    "storm.js": readFileSync(new URL("../../../.tools/storm/storm.js", import.meta.url), "utf8"),
  });
  await host.handshake(["json"]);
  host.send(classicTuple("1", "hi"));
  t.strictSame(await host.read(), { command: "ack", id: "1" });
});

t.test("prints and grandchildren stay off the pipes", async (t) => {
  const { host, acked } = await processOne(t, {
    "bolt.js": `import { execSync, spawn, spawnSync } from "node:child_process";
      import { once } from "node:events";
      import { writeFileSync, writeSync } from "node:fs";
      import { Bolt } from "polybolt/adapter";
      console.log("a");
      new (class extends Bolt {
        async process() {
          process.stdout.write("b");
          writeSync(1, "c");
          writeFileSync(1, "d");
          execSync("cat; printf e", { stdio: "inherit" });
          spawnSync("sh", ["-c", "cat; printf f"], { stdio: [0, 1, 2] });
          await once(spawn("sh", ["-c", "cat; printf g"], { stdio: ["inherit", process.stdout] }), "exit");
        }
      })().run();`,
  });
  await host.close();
  t.strictSame([acked, host.stderr], [[1], "a\nbcdefg"]);
});
