// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are variables of a topology file.
import { spawn, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import t from "tap";
import { consume, numbered, produce, range, startBroker, untilCommitted } from "../kafka/support.ts";
import { redisServer } from "../redis/server.ts";
import { exited, project } from "../support/project.ts";
import { until } from "../web/support.ts";
import { packaged, WORDS } from "./support.ts";

const RECORDS = 500;

/** Unpacks a topology's jar away from any `node_modules`, and gives each component's command there. */
async function unpacked(t, topology, files = {}, env = {}) {
  const { run, entries, flux } = await packaged(t, { "topology.yaml": topology }, { env });
  exited(t, run, 0);
  const worker = project(t, files);
  for (const [name, text] of entries) {
    if (!name.startsWith("resources/")) continue;
    mkdirSync(dirname(worker.path(name)), { recursive: true });
    writeFileSync(worker.path(name), text);
  }
  const commands = [...flux.spouts, ...flux.bolts].map(({ id, constructorArgs }) => [id, constructorArgs[0]]);
  return { worker, commands: Object.fromEntries(commands) };
}

t.test("the kafka built-ins run from the jar on the classic protocol, and replay what fails", async (t) => {
  const broker = await startBroker();
  for (const topic of ["in", "out"]) await broker.createTopic(topic, 1);
  await produce(broker, "in", [{ value: "no JSON" }, ...numbered(0, RECORDS)]);
  const kafka = (options) => ({ use: "kafka", with: { brokers: broker.address(), ...options } });
  const { worker, commands } = await unpacked(
    t,
    {
      spouts: { read: { ...kafka({ topic: "in", group: "g" }), outputs: ["n"] } },
      bolts: { write: { ...kafka({ topic: "out", compression: "lz4" }), inputs: [{ from: "read" }] } },
    },
    {
      "flaky.py": `
        from polybolt import Bolt

        failures = [7] * 4

        class Flaky(Bolt):
            def process(self, tup):
                if tup["n"] in failures:
                    raise ValueError(failures.pop())
                self.emit(tup.values)

        Flaky().run()`,
    },
  );
  const topology = {
    timeout: "5m",
    spouts: { read: { run: commands.read, cwd: "resources", outputs: ["n"] } },
    bolts: {
      flaky: { run: "flaky.py", inputs: [{ from: "read" }], outputs: ["n"] },
      write: { run: commands.write, cwd: "resources", inputs: [{ from: "flaky" }] },
    },
  };
  writeFileSync(worker.path("topology.yaml"), JSON.stringify(topology));

  const run = worker.start();
  await untilCommitted(broker, "g", RECORDS + 1, run);
  run.child.kill("SIGTERM");
  await run.ended;
  const written = (await consume(broker, "out")).map(({ value }) => JSON.parse(String(value)).n);
  t.strictSame(
    written.sort((a, b) => a - b),
    range(0, RECORDS),
  );
  t.match(run.stderr, /skipped: .*offset 0/);
  t.match(run.summary.components, { read: { protocol: "classic", failed: 4 }, write: { protocol: "classic" } });
});

t.test("in an outage a sink stops reading from Storm, shows that it lives, and then catches up", async (t) => {
  const TUPLES = 30_000;
  const redis = await redisServer(t);
  const { url, password } = redis.use("words").with;
  const write = { ...redis.use("words", { url: "${URL}", password: "${PASSWORD}" }), inputs: [{ from: "words" }] };
  const env = { URL: url, PASSWORD: password };
  const { worker, commands } = await unpacked(t, { spouts: WORDS, bolts: { write } }, {}, env);
  const how = { cwd: worker.path("resources"), env: { ...process.env, ...env } };
  const sink = spawn(commands.write[0], commands.write.slice(1), how);
  t.teardown(() => void sink.kill("SIGKILL"));
  const heard = { ack: 0, sync: 0 };
  createInterface(sink.stdout).on("line", (line) => line !== "end" && heard[JSON.parse(line).command]++);
  const frame = (message) => `${JSON.stringify(message)}\nend\n`;
  const tuple = (n) => frame({ id: `${n}`, comp: "words", stream: "default", task: 1, tuple: ["a"] });
  const context = { "source->stream->fields": { words: { default: ["word"] } } };
  sink.stdin.write(frame({ conf: {}, context, pidDir: worker.dir }) + tuple(0));
  await until(() => heard.ack === 1);

  await redis.kill();
  let isAllRead = false;
  sink.stdin.write(range(1, TUPLES).map(tuple).join(""), () => {
    isAllRead = true;
  });
  await until(() => heard.sync >= 2 || isAllRead);
  t.notOk(isAllRead, "Storm has to keep the rest");
  await redis.start();
  await until(() => heard.ack === TUPLES);
  t.equal(await redis.client.xlen("words"), TUPLES);
});

t.test("a worker that lacks a secret's variable says which", async (t) => {
  const read = { use: "redis", with: { url: "${STORE_URL}", stream: "s" } };
  const { worker, commands } = await unpacked(t, { spouts: { read } }, {}, { STORE_URL: "redis://127.0.0.1:1" });
  const { status, stderr } = spawnSync(commands.read[0], commands.read.slice(1), { cwd: worker.path("resources") });
  t.equal(status, 1);
  t.match(String(stderr), /read needs with.url, but on this worker the environment variable STORE_URL is not set/);
});
