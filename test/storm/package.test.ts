// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are variables of a topology file.
import { chmodSync, existsSync, symlinkSync } from "node:fs";
import { zipSync } from "fflate";
import t from "tap";
import { exited, project } from "../support/project.ts";
import { packaged, WORDS } from "./support.ts";

const KEY = `-----BEGIN ${"PRIVATE"} KEY-----\nAAAA\n`;

t.test("settings and groupings carry over to Flux", async (t) => {
  const inputs = (grouping, fields?) => [{ from: "words", grouping, fields }];
  const topology = {
    name: "carry",
    timeout: "2500ms",
    config: { shared: "yes", mode: "a" },
    spouts: { words: { ...WORDS.words, max_pending: 7 } },
    bolts: {
      a: {
        run: "pass.rb",
        parallelism: 3,
        tick: "2s",
        inputs: inputs("fields", ["word"]),
        outputs: { side: ["word"] },
      },
      b: {
        run: "pass.rb",
        liveness: "1m",
        config: { mode: "b" },
        inputs: [{ from: "a", stream: "side", grouping: "all" }],
      },
    },
  };
  const { app, run, entries, flux } = await packaged(t, { "topology.yaml": topology }, { args: ["--workers", "4"] });
  exited(t, run, 0);
  t.has(flux.config, {
    shared: "yes",
    "topology.workers": 4,
    "topology.message.timeout.secs": 3,
    "topology.subprocess.timeout.secs": 60,
    "polybolt.metrics": false,
    "polybolt.state": false,
    "polybolt.attempts": 0,
  });
  const settings = ({ parallelism, configMethods }) => [parallelism, ...configMethods.map(({ args }) => args)];
  t.strictSame([...flux.spouts, ...flux.bolts].map(settings), [
    [1, ["default", ["word"]], ["mode", "a"], ["topology.max.spout.pending", 7]],
    [3, ["side", ["word"]], ["mode", "a"], ["topology.tick.tuple.freq.secs", 2]],
    [1, ["mode", "b"]],
  ]);
  t.strictSame(flux.streams, [
    { from: "words", to: "a", grouping: { streamId: "default", type: "FIELDS", args: ["word"] } },
    { from: "a", to: "b", grouping: { streamId: "side", type: "ALL" } },
  ]);
  t.ok(entries.has("org/apache/storm/flux/Flux.class"));
  t.ok(entries.has("resources/polybolt/adapters/ruby/lib/polybolt.rb"));
  t.notOk(entries.has("resources/polybolt/adapters/php/polybolt.php"), "only the adapters that it needs");
  t.notOk(existsSync(app.path("hook-ran")), "no hook runs");
});

t.test("the Flux file is ASCII, so Flux reads it alike in every locale", async (t) => {
  const config = { größe: ["é 日本 😀\x7f\u2028"], "a${b}": "\\é" };
  const topology = { config: config, spouts: WORDS };
  const { run, entries, flux } = await packaged(t, { "topology.yaml": topology });
  exited(t, run, 0);
  t.notMatch(entries.get("topology.yaml"), /[^\n -~]|\$\{/);
  t.has(flux.config, config);
});

t.test("secrets, keys and local folders stay behind, and the list says so", async (t) => {
  const outside = project(t, { "file.txt": "not ours" });
  const store = { use: "redis", with: { url: "${STORE}", stream: "s" }, inputs: [{ from: "words" }] };
  const leftOut = {
    ".env": "A=1",
    "prod.env": "A=1",
    ".git/config": "x",
    ".polybolt/x/data": "x",
    "py/pyvenv.cfg": "x",
    "tls/client.pem": KEY,
    "tls/client.p12": "x",
    "notes.txt": "the password is open-sesame",
    "other.yaml": "url: redis://me:another@db",
    "data/big.csv": "x",
  };
  const { run, entries } = await packaged(
    t,
    { "topology.yaml": { spouts: WORDS, bolts: { store } }, "tls/ca.pem": "a certificate", ...leftOut },
    {
      env: { STORE: "redis://:open-sesame@127.0.0.1:1" },
      args: ["--exclude", "data/"],
      prepare: (app) => {
        symlinkSync(outside.path("file.txt"), app.path("away.txt"));
        symlinkSync(".env", app.path("settings.txt"));
      },
    },
  );
  exited(t, run, 0);
  const packed = ["pass.rb", "tls/ca.pem", "words.py"];
  t.strictSame(
    [...entries.keys()].flatMap((name) => name.split("resources/app/").slice(1)),
    packed,
  );
  t.strictSame(run.stdout.match(/(?<=packed {4}).*/g), packed);
  t.match(run.stdout, /left out {2}notes.txt \(holds a secret/);
  t.match(run.stdout, /left out {2}py \(a virtualenv\)/);
  t.match(run.stdout, /environment needs STORE/);
  t.notOk([run.stdout, ...entries.values()].some((text) => text.includes("open-sesame")));
});

t.test("Flux comes from the user's own Storm", async (t) => {
  const jar = (name) => Buffer.from(zipSync({ [name]: Buffer.from("theirs") }));
  const home = project(t, {
    "lib/storm-client-2.7.1.jar": "",
    "external/flux/flux-core-2.7.1.jar": jar("Core.class"),
    "external/flux/flux-wrappers-2.7.1.jar": jar("Wrapper.class"),
  });
  const { run, entries } = await packaged(t, { "topology.yaml": { spouts: WORDS } }, { env: { STORM_HOME: home.dir } });
  t.match(run.stdout, /Flux 2\.7\.1/);
  t.strictSame([entries.get("Core.class"), entries.get("Wrapper.class")], ["theirs", "theirs"]);
});

t.test("list shows the table without an installed Storm's log", async (t) => {
  const home = project(t, {
    "lib/storm-client-2.8.3.jar": "",
    "bin/java": `
      #!/bin/sh
      echo '03:00:08.296 [main] INFO  o.a.s.u.NimbusClient - Found leader nimbus : 127.0.0.1:6627:0'
      echo 'No topologies running.'`,
  });
  chmodSync(home.path("bin/java"), 0o755);
  const env = { STORM_HOME: home.dir, JAVA_HOME: home.dir };
  const run = await home.cli(["storm", "list", "--nimbus", "127.0.0.1"], { env }).ended;
  t.equal(run.stdout, "No topologies running.\n");
});

t.test("a cluster that is named badly, or not at all, is a usage error", async (t) => {
  const app = project(t, {});
  const env = { HOME: app.dir, STORM_HOME: "", STORM_CONF_DIR: "" };
  for (const [args, message] of [
    [[], /give --conf FILE or --nimbus/],
    [["--nimbus", "a,b"], /--nimbus takes HOST or HOST:PORT/],
    [["--conf", "absent.yaml"], /there is no file absent.yaml/],
  ] as const) {
    const run = await app.cli(["storm", "list", "--storm-version", "2.8.3", ...args], { env }).ended;
    exited(t, run, 2);
    t.match(run.stderr, message);
  }
});
