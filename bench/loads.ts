import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import { packagePath } from "../src/base/package-root.ts";
import { book, logs } from "./inputs.ts";
import { ENV, fileSpout, print, program, runPlain, runPolybolt } from "./running.ts";

const LARGE = { count: 1000, size: 1_000_000 };
const COMPUTED = 3000;

const load = (name: string, keys: object = {}) => ({ run: program("loads.py", name), outputs: ["value"], ...keys });
const from = (component: string) => ({ inputs: [{ from: component }] });
const paced = load("Paced", { outputs: { default: ["value"], waits: ["value"] } });

/**
 * Measures acked messages a second. They go from a Python spout through the `middle` bolt, if any, to a Python bolt.
 */
async function messages(config: { count: number; size: number }, middle?: object, last = "Total"): Promise<number> {
  const { seconds, rows, summary } = await runPolybolt({
    config,
    spouts: { messages: load("Messages") },
    bolts: {
      ...(middle && { middle: { outputs: ["value"], ...middle, ...from("messages") } }),
      total: load(last, from(middle ? "middle" : "messages")),
      print: print("total"),
    },
  });
  assert.deepEqual([rows, summary.components.messages.acked], [[{ value: config.count * config.size }], config.count]);
  return config.count / seconds;
}

export const smallMessages = () => messages({ count: 4_000_000, size: 100 });
export const largeMessages = () => messages(LARGE);
export const computing = (parallelism: number) =>
  messages({ count: COMPUTED, size: 1 }, load("Compute", { parallelism }));

export function waiting(language: "py" | "rb"): Promise<number> {
  const run = language === "py" ? program("loads.py", "Wait") : program("wait.rb");
  return messages({ count: 10_000, size: 1 }, { run, concurrency: 128 });
}

/**
 * Measures a pystorm BatchingBolt with 5 s ticks. A timeout would repeat a tuple, so the check of the total also shows
 * that none occurred.
 */
export function batching(last: "Total" | "TotalInState"): Promise<number> {
  const run = ["python3", packagePath("bench/peers/pystorm_words.py"), "Batches"];
  return messages({ count: 300_000, size: 1 }, { run, tick: "5s" }, last);
}

export async function plainComputing(processes: number): Promise<number> {
  const { seconds, result } = await runPlain(program("plain_compute.py", String(COMPUTED), String(processes)));
  assert.equal(result, COMPUTED);
  return COMPUTED / seconds;
}

export async function plainPipe(): Promise<number> {
  const { seconds, result } = await runPlain(program("plain_pipe.py", String(LARGE.count), String(LARGE.size)));
  assert.equal(result, LARGE.count * LARGE.size);
  return LARGE.count / seconds;
}

export async function plainLogs(): Promise<number> {
  const { path, lines, keysKept } = logs();
  const { seconds, result } = await runPlain(program("plain_logs.py", path));
  assert.equal(result, keysKept);
  return lines / seconds;
}

export async function filteredLogs(): Promise<number> {
  const { path, lines, keysKept } = logs();
  const { seconds, rows } = await runPolybolt({
    spouts: { lines: fileSpout(path) },
    bolts: {
      filter: load("FilterLogs", { parallelism: 2, ...from("lines") }),
      total: load("Total", from("filter")),
      print: print("total"),
    },
  });
  assert.deepEqual(rows, [{ value: keysKept }]);
  return lines / seconds;
}

/** Measures the 99th percentile of the milliseconds from a spout's emit, through one bolt, to the next bolt. */
export async function latency(rate: number, warmUpSeconds = 1): Promise<number> {
  const seconds = warmUpSeconds + 4;
  const { rows, summary } = await runPolybolt({
    config: { rate, seconds, warm_up: warmUpSeconds },
    spouts: { paced },
    bolts: { relay: load("Relay", from("paced")), last: load("Latency", from("relay")), print: print("last") },
  });
  assert.equal(summary.components.last.acked, rate * seconds);
  return rows[0].value;
}

/**
 * Measures the longest time, in milliseconds, in which the spout was not asked for tuples. Meanwhile, a thousand keys
 * of the state change each second.
 */
export async function checkpointPause(keys: number): Promise<number> {
  const { rows } = await runPolybolt({
    config: { rate: 1000, seconds: 6, keys },
    spouts: { paced: load("PacedOnceStored", { outputs: paced.outputs }) },
    bolts: { keys: load("ManyKeys", from("paced")), print: print("paced", "waits") },
  });
  return rows[0].value;
}

export async function bareNode(): Promise<number> {
  return (await execa(process.execPath, ["-e", "0"], { env: ENV })).durationMs / 1000;
}

/** Measures the seconds from start to exit of the three-language example, with one line of input. */
export async function startUp(): Promise<number> {
  const { path, counts } = book(1);
  const args = [
    packagePath("dist/cli.js"),
    "run",
    packagePath("examples/word-count/topology.yaml"),
    "--state-dir",
    `${path}.state`,
  ];
  const { durationMs, stdout } = await execa(process.execPath, args, { env: { ...ENV, BOOK: path } });
  assert.equal(stdout.split("\n").length, counts.size);
  return durationMs / 1000;
}

/**
 * Measures the percentage of one core that an idle topology uses, as /proc reports it. The topology has a polled spout
 * and bolts in three languages.
 */
export async function idleCpu(): Promise<number> {
  let percent = 0;
  const counter = (language: string) => ({
    run: program(`words.${language}`, "Count"),
    outputs: ["word", "count"],
    ...from("idle"),
  });
  await runPolybolt(
    { spouts: { idle: load("Idle") }, bolts: { py: counter("py"), rb: counter("rb"), php: counter("php") } },
    {
      async meanwhile(host) {
        await setTimeout(10_000);
        const children = readFileSync(`/proc/${host.pid}/task/${host.pid}/children`, "utf8").trim().split(" ");
        const ticks = () => [host.pid, ...children].reduce((sum: number, pid) => sum + cpuTicks(String(pid)), 0);
        const before = ticks();
        await setTimeout(10_000);
        // /proc counts CPU time in ticks, which are hundredths of a second.
        percent = (ticks() - before) / 10;
        host.kill("SIGTERM");
      },
    },
  );
  return percent;
}

function cpuTicks(pid: string): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11);
  return Number(user) + Number(system);
}
