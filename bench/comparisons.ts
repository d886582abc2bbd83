import { withDashboard } from "./dashboard.ts";
import { book } from "./inputs.ts";
import { measureKafka } from "./kafka/workload.ts";
import * as loads from "./loads.ts";
import { bytewax, classicWordCount, LINES, plainLoop, wordCount } from "./word-count.ts";

/** One figure. It is measured at most once in each round, even if several comparisons use it. */
export interface Measure {
  readonly name: string;
  readonly unit: string;
  take(round: number): Promise<number>;
}

export interface Comparison {
  readonly title: string;
  readonly ours: Measure;
  /** The figure to divide by. Without a peer, polybolt's own figure is compared with the target. */
  readonly peer?: Measure;
  readonly atLeast?: number;
  readonly atMost?: number;
  /** A slow comparison is measured only in the first round, unless the user asks for it by name. */
  readonly slow?: boolean;
}

function oncePerRound<Result>(run: () => Promise<Result>): (round: number) => Promise<Result> {
  const results: Promise<Result>[] = [];
  return (round) => {
    results[round] ??= run();
    return results[round];
  };
}

const measure = (name: string, unit: string, run: () => Promise<number>): Measure => ({
  name,
  unit,
  take: oncePerRound(run),
});
const words = (name: string, run: () => Promise<number>) => measure(name, "words/s", run);

/** Defines several figures that all come from one run of the word count. */
function counting(name: string, options: () => Parameters<typeof wordCount>[0] = () => ({})) {
  const run = oncePerRound(() => wordCount(options()));
  const figure = (unit: string, pick: (outcome: Awaited<ReturnType<typeof run>>) => number): Measure => ({
    name,
    unit,
    take: async (round) => pick(await run(round)),
  });
  return {
    rate: figure("words/s", ({ rate }) => rate),
    wholeRate: figure("words/s", ({ rate, seconds, wholeSeconds }) => (rate * seconds) / wholeSeconds),
    seconds: figure("s", ({ seconds }) => seconds),
    hostCpu: figure("s of CPU", ({ hostCpuSeconds }) => hostCpuSeconds),
    hostMemory: figure("MB", ({ hostMegabytes }) => hostMegabytes),
  };
}

const python = counting("polybolt");
const inState = counting("with state", () => ({ count: "CountInState" })).rate;
const tenTimes = counting("5,000,000 lines", () => ({ input: book(10 * LINES) }));
const loop = words("plain Python loop", () => plainLoop("py"));
const rateOf = (options: Parameters<typeof wordCount>[0]) => counting("polybolt", () => options).rate;
const classic = (...which: Parameters<typeof classicWordCount>) =>
  words(`${which[1]}, ${which[0]}`, () => classicWordCount(...which));
const stormPy = classic("storm", "Storm");
const messages = measure("polybolt", "messages/s", loads.smallMessages);
const twoTasks = measure("two tasks", "tuples/s", () => loads.computing(2));
const pause = measure("1,000,000 keys", "ms", () => loads.checkpointPause(1_000_000));

const kafka = oncePerRound(() => measureKafka());
const fromKafka = (name: string, which: "polybolt" | "bareClient"): Measure => ({
  name,
  unit: "records/s",
  take: async (round) => (await kafka(round))[which],
});

export const COMPARISONS: readonly Comparison[] = [
  { title: "Word count, Python", ours: python.rate, peer: loop, atLeast: 0.4 },
  { title: "Word count, Python, start-up included", ours: python.wholeRate, peer: loop, atLeast: 0.25 },
  { title: "Word count, Python, JSON alone", ours: rateOf({ flags: ["--codec", "json"] }), peer: loop, atLeast: 0.25 },
  {
    title: "Word count, process_many",
    ours: rateOf({ split: "SplitMany", count: "CountMany" }),
    peer: loop,
    atLeast: 0.85,
  },
  {
    title: "Word count, Ruby",
    ours: rateOf({ language: "rb" }),
    peer: words("plain Ruby loop", () => plainLoop("rb")),
    atLeast: 0.45,
  },
  {
    title: "Word count, PHP",
    ours: rateOf({ language: "php" }),
    peer: words("plain PHP loop", () => plainLoop("php")),
    atLeast: 0.33,
  },
  {
    title: "Word count, against Bytewax",
    ours: python.rate,
    peer: words("Bytewax, better of 1 and 2 workers", async () => Math.max(await bytewax(1), await bytewax(2))),
    atLeast: 1,
  },
  { title: "Word count, against Storm", slow: true, ours: python.rate, peer: stormPy, atLeast: 100 },
  { title: "Unmodified storm.py bolts, against Storm", slow: true, ours: classic("storm", "polybolt"), peer: stormPy },
  {
    title: "Unmodified pystorm bolts, against Storm",
    slow: true,
    ours: classic("pystorm", "polybolt"),
    peer: classic("pystorm", "Storm"),
    atLeast: 1,
  },
  { title: "100-byte messages", ours: messages, atLeast: 1_000_000 },
  { title: "100-byte messages, against the loop's words", ours: messages, peer: loop, atLeast: 0.2 },
  {
    title: "JSON logs, two tasks",
    ours: measure("polybolt", "lines/s", loads.filteredLogs),
    peer: measure("plain Python loop", "lines/s", loads.plainLogs),
  },
  {
    title: "1 MB values",
    ours: measure("polybolt", "MB/s", loads.largeMessages),
    peer: measure("multiprocessing.Pipe", "MB/s", loads.plainPipe),
  },
  {
    title: "CPU-heavy bolt, two tasks",
    ours: twoTasks,
    peer: measure("one task", "tuples/s", () => loads.computing(1)),
    atLeast: 1.85,
  },
  {
    title: "CPU-heavy bolt, against two plain processes",
    ours: twoTasks,
    peer: measure("multiprocessing.Pool", "tuples/s", () => loads.plainComputing(2)),
  },
  {
    title: "50 ms bolt, concurrency 128, Python",
    ours: measure("polybolt", "tuples/s", () => loads.waiting("py")),
    atLeast: 2000,
  },
  {
    title: "50 ms bolt, concurrency 128, Ruby",
    ours: measure("polybolt", "tuples/s", () => loads.waiting("rb")),
    atLeast: 2000,
  },
  {
    title: "Latency p99, two hops, 1,000 a second",
    ours: measure("polybolt", "ms", () => loads.latency(1000)),
    atMost: 2,
  },
  { title: "Latency p99, the same after ten seconds", ours: measure("polybolt", "ms", () => loads.latency(1000, 10)) },
  { title: "Latency p99, two hops, 100,000 a second", ours: measure("polybolt", "ms", () => loads.latency(100_000)) },
  {
    title: "Start to exit, three languages",
    ours: measure("polybolt", "s", loads.startUp),
    peer: measure("node -e 0", "s", loads.bareNode),
    atMost: 7,
  },
  { title: "Idle topology", slow: true, ours: measure("polybolt", "% of a core", loads.idleCpu), atMost: 1 },
  { title: "Ten times the input, time", slow: true, ours: tenTimes.seconds, peer: python.seconds, atMost: 11 },
  {
    title: "Ten times the input, host memory",
    slow: true,
    ours: tenTimes.hostMemory,
    peer: python.hostMemory,
    atMost: 1.25,
  },
  {
    title: "Ten times the tasks, host CPU",
    ours: counting("20 counters", () => ({ counters: 20 })).hostCpu,
    peer: python.hostCpu,
    atMost: 1.5,
  },
  {
    title: "Dashboard open, 5,000,000 lines",
    slow: true,
    ours: words("polybolt", () =>
      withDashboard(async (options) => (await wordCount({ ...options, input: book(10 * LINES) })).rate),
    ),
    peer: { ...tenTimes.rate, name: "without" },
    atLeast: 0.9,
  },
  {
    title: "Kafka through a Python bolt to a file",
    slow: true,
    ours: fromKafka("polybolt", "polybolt"),
    peer: fromKafka("the bare client", "bareClient"),
    atLeast: 0.5,
  },
  { title: "State with checkpoints, against a dict", ours: inState, peer: python.rate, atLeast: 0.7 },
  {
    title: "State, one root in a hundred raising",
    ours: counting("polybolt", () => ({ count: "CountOrRaise", input: book(LINES, { poisoned: true }), exitCode: 3 }))
      .rate,
    peer: inState,
    atLeast: 0.2,
  },
  { title: "State, longest checkpoint pause", slow: true, ours: pause, atMost: 50 },
  {
    title: "State, that pause with ten times the keys",
    slow: true,
    ours: pause,
    peer: measure("100,000 keys", "ms", () => loads.checkpointPause(100_000)),
  },
  {
    title: "State behind a BatchingBolt with 5 s ticks",
    slow: true,
    ours: measure("with state", "tuples/s", () => loads.batching("TotalInState")),
    peer: measure("without", "tuples/s", () => loads.batching("Total")),
  },
];
