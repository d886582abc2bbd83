// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are variables of a topology file.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import t from "tap";
import { reservePort } from "../../scripts/setup/ports.ts";
import { writeJar } from "../../src/tools/storm/jar.ts";
import { findStorm } from "../../src/tools/storm/jars.ts";
import { exited, project } from "../support/project.ts";
import { accepts, StormCluster, THRIFTY_JAVA } from "./cluster.ts";
import { numbersProject, TOTAL } from "./numbers.ts";
import { pystormFlux, WORDS } from "./pystorm-flux.ts";

const PATIENCE_MS = 1_800_000;
const PASSWORD = "only-in-the-environment";

const cluster = new StormCluster();
t.setTimeout(PATIENCE_MS);
t.teardown(() => cluster.stop());
const redisPort = await reservePort();
const workerEnv = { TEST_REDIS_PASSWORD: PASSWORD, TEST_REDIS_PORT: String(redisPort) };
const redis = ["--bind", "127.0.0.1", "--port", String(redisPort), "--requirepass", PASSWORD, "--save", ""];
cluster.serve("redis", ["redis-server", ...redis]);
await cluster.start(2, workerEnv);

/** The password that the packager sees is not the workers'. */
const env = { ...workerEnv, TEST_REDIS_PASSWORD: "a-stand-in", JAVA_TOOL_OPTIONS: THRIFTY_JAVA, STORM_HOME: "" };
const byFile = ["--conf", cluster.confFile];
const byAddress = ["--nimbus", `127.0.0.1:${cluster.ports.nimbus}`];

function patientProject(test, files) {
  const made = project(test, files);
  for (const each of [t, test]) each.setTimeout(PATIENCE_MS);
  return made;
}

t.test("a Python, Ruby and PHP topology loses nothing when a worker is killed", async (t) => {
  const out = patientProject(t, {});
  const app = patientProject(t, numbersProject(out.dir));
  const storm = (...args) => app.cli(["storm", ...args], { env }).ended;
  const numbersIn = (name) => [...new Set(out.rows(name).map(({ n }) => n))].sort((a, b) => a - b);
  const all = Array.from({ length: TOTAL }, (_, n) => n);

  exited(t, await app.cli(["storm", "submit", "topology.yaml", ...byFile], { env: { ...env, LC_ALL: "C" } }).ended, 0);
  if (!t.passing()) return;
  const holders = await cluster.until(() => {
    const pids = readdirSync(out.dir).flatMap((name) => /^held-in-(\d+)$/.exec(name)?.[1] ?? []);
    return pids.length === 2 && pids;
  });
  const { zookeeper, nimbus, supervisor, workers } = cluster.ports;
  for (const port of [zookeeper, nimbus, supervisor, ...workers]) {
    t.same([await accepts(port), await accepts(port, "127.0.0.2")], [true, false], "listens on 127.0.0.1 alone");
  }

  // The spout's worker lives on, so what the other one holds can come back only by replay.
  const spoutWorker = out.read("spout-workers");
  process.kill(Number(holders.find((pid) => pid !== spoutWorker.trim())), "SIGKILL");
  writeFileSync(out.path("gate"), "");
  await cluster.until(() => numbersIn("sink").length >= TOTAL && numbersIn("copies").length >= TOTAL);
  t.strictSame(numbersIn("sink"), all, "every number is at the sink");
  t.strictSame(numbersIn("copies"), all, "and has been through the redis built-ins");
  t.equal(out.read("spout-workers"), spoutWorker, "the spout never started over");

  const rows = out.rows("sink");
  const load = '{"list":[0.30000000000000004,4611686018427387904,"\\u00e9\x7f"]}';
  t.strictSame([...new Set(rows.map((row) => row.load))], [load], "nested values pass between workers");
  t.equal(new Set(rows.map(({ n, task }) => task - (n % 2))).size, 1, "direct emits reach the task that they name");
  t.strictSame(await cluster.until(() => out.rows("ticks")[0]), {
    own: { list: [1, "${two}", "é😀"] },
    timeout: 10,
    greeting: "it's ${HOME}",
    password: false,
    note: "from the jar",
  });

  t.match((await storm("list", ...byAddress)).stdout, /numbers +ACTIVE +\d+ +2 /);
  exited(t, await storm("kill", "topology.yaml", "--wait", "1s", ...byAddress), 0);
  await cluster.until(async () => !(await Promise.all(workers.map((port) => accepts(port)))).includes(true));
  const again = await storm("kill", "numbers", ...byFile);
  exited(t, again, 1);
  t.match(again.stderr, /^no topology named numbers is running/);
});

t.test("one Flux file with pystorm bolts gives the same results on Storm and here", async (t) => {
  const out = patientProject(t, {});
  const files = pystormFlux(out.path("counts"));
  const app = patientProject(t, files);
  const takeCounts = () => {
    const counts = out.rows("counts").map(String).sort();
    writeFileSync(out.path("counts"), "");
    return counts;
  };

  const run = app.start();
  await run.until(() => out.rows("counts").length >= WORDS);
  run.child.kill("SIGTERM");
  exited(t, await run.ended, 0);
  const here = takeCounts();
  t.ok(here.includes("a,4"));

  // The files go to Storm as they are, with nothing of polybolt's.
  const entries = new Map(Object.keys(files).map((name) => [name, readFileSync(app.path(name))]));
  await writeJar(out.path("plain.jar"), entries, findStorm("2.8.3"));
  exited(t, await app.cli(["storm", "submit", out.path("plain.jar"), ...byAddress], { env }).ended, 0);
  if (!t.passing()) return;
  await cluster.until(() => out.rows("counts").length >= WORDS);
  t.strictSame(takeCounts(), here);

  const twice = await app.cli(["storm", "submit", "topology.yaml", ...byAddress], { env }).ended;
  exited(t, twice, 1);
  t.match(twice.stderr, /on the cluster already/);
});
