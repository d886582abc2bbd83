// Sends the same random requests to the testees of the four adapters, and compares what they answer. The conformance
// cases check chosen examples against the spec; this finds the differences that nobody thought of.
// `SEED=n` repeats one scenario, and `SCENARIOS=n` runs more of them.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { idsIn } from "../../src/subprocess/inspect/checks/message.ts";
import { resolveLaunch } from "../../src/subprocess/process/launch.ts";
import { PYTHON } from "./helpers.ts";

t.setTimeout(600_000);

const TESTEES = {
  python: [PYTHON, packagePath("adapters/python/conformance/testee.py")],
  ruby: [packagePath("adapters/ruby/conformance/testee.rb")],
  php: [packagePath("adapters/php/conformance/testee.php")],
  typescript: [packagePath("adapters/typescript/conformance/testee.ts")],
};
const CONTEXT = {
  taskid: 1,
  componentid: "examinee",
  "task->component": { 1: "examinee", 2: "other" },
  "stream->outputfields": { default: ["payload"], late: ["key", "time", "value"] },
  "source->stream->fields": { other: { wide: ["script_steps", "first", "second"] } },
};
/** Tokyo has been 9 hours ahead of UTC, with no daylight saving, in all the years that the scenarios use. */
const OFFER = {
  versions: [1],
  codecs: ["json"],
  role: "bolt",
  features: ["state", "event-time"],
  timezone: "Asia/Tokyo",
};
const KEYS = ["a", "b c", "1", 1, ["a", 2], null];
/** The last one is a present time in milliseconds, at which a double no longer holds every microsecond. */
const FIRST_TIMES = [-20, 0, 1_700_000_000, 1_700_000_000_000];

function scenarioOf(seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + 0x9e3779b9) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const pick = (choices) => choices[below(choices.length)];
  const windows = [
    { kind: "tumbling", length: pick([0.1, 1, 7]) },
    { kind: "sliding", length: pick([0.3, 2, 10]), every: pick([0.25, 3, 4]) },
    { kind: "session", gap: pick([0.2, 1, 3]) },
    { kind: "tumbling", count: 1 + below(4) },
    { kind: "sliding", count: 1 + below(5), every: 1 + below(5) },
  ];
  // One seed in eight is for a bolt with timers and no windows. Three are for sliding time windows.
  const window = windows[[0, 1, 2, 3, 4, 5, 1, 1][seed % 8]];
  // In one of those three, the bolt gets its `merge` hook only in its second process, and so starts with whole windows.
  const gainsMerge = seed % 8 === 7;
  // After a reset, the adapters may merge slices in different orders. So that one alone has resets, and ignores the order.
  const hasResets = window !== windows[1] || gainsMerge;
  const settings = {
    ...window,
    event_time: true,
    lateness: pick([0, 0.1, 2]),
    timer_after: pick([0, 0.1, 5]),
    ...(below(2) === 0 && { late_stream: "late" }),
  };
  let now = pick(FIRST_TIMES);
  const fractions = now > 1e10 ? [0] : [0, 0, 0.1, 0.5, 0.1234565];
  const time = () => now + below(12) - 3 + pick(fractions);
  const asText = (seconds) => {
    const iso = (hours) => new Date((seconds + hours * 3600) * 1000).toISOString().slice(0, -1);
    return pick([String(seconds), `${iso(0)}Z`, `${iso(-3.5).replace(".", ",")}-0330`, iso(9).replace("T", " ")]);
  };
  // A time in milliseconds is after the year 9999, which ISO 8601 text cannot hold.
  const anyTime = () => (now < 1e10 && below(2) === 0 ? asText(time()) : time());
  const step = () =>
    pick([
      ["timer", pick(KEYS), anyTime()],
      ["timer-after", pick(KEYS), below(9) - 1 + pick(fractions)],
      ["cancel", pick(KEYS)],
    ]);
  let id = 1;
  const tuples = () => {
    const rows = Array.from({ length: 1 + below(5) }, (_, row) =>
      window ? [pick(KEYS), anyTime(), id + row] : [[step(), step()], anyTime(), null],
    );
    id += rows.length;
    const source = { comp: "other", stream: "wide", task: 2, ...(below(3) === 0 && { max_time: now + 6 }) };
    return { command: "tuples", id: id - rows.length, ...source, count: rows.length, values: rows.flat() };
  };
  const watermark = () => {
    const reset = hasResets && below(8) === 0;
    now += reset ? -below(12) : below(4);
    return { command: "watermark", time: now - 2 + pick(fractions), ...(reset && { reset }) };
  };
  const plain = (command) => () => ({ command });
  const actions = [tuples, tuples, tuples, watermark, watermark, plain("checkpoint"), plain("restore"), plain("tick")];
  const requests = () => Array.from({ length: 60 }, () => pick(actions)());
  const testee = window ? pick(["window-bolt", "timer-window-bolt"]) : "event-bolt";
  return {
    ignoresOrder: gainsMerge,
    conf: { "testee.window": settings, "testee.tick": [["timer-after", "tick", 1.5]] },
    // Each list goes to a new process, which starts from the state that the previous one saved.
    lives: [
      { testee: gainsMerge ? "no-merge-window-bolt" : testee, requests: requests() },
      { testee, requests: [...requests(), { command: "finish" }] },
    ],
  };
}

/** Returns a summary of the answer to each request. */
async function play(command, { conf, lives, ignoresOrder }, pidDir) {
  const { argv, env } = resolveLaunch({ run: command, cwd: process.cwd(), env: {} });
  const saved = new Map();
  const answers = [];
  for (const { testee, requests } of lives) {
    const child = spawn(argv[0], [...argv.slice(1), testee], { env, stdio: ["pipe", "pipe", "inherit"] });
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    const ask = async (request) => {
      child.stdin.write(`${JSON.stringify({ entries: [], seconds: 1, ...request })}\n`);
      const messages = [];
      while (messages.at(-1)?.command !== "sync") messages.push(JSON.parse((await lines.next()).value));
      for (const { entries = [] } of messages) {
        for (let at = 0; at < entries.length; at += 2) saved.set(entries[at], entries[at + 1]);
      }
      return summary(request, messages, ignoresOrder);
    };
    const handshake = { conf, pidDir, context: CONTEXT, polybolt: OFFER };
    child.stdin.write(`${JSON.stringify(handshake)}\nend\n`);
    while ((await lines.next()).value !== "end");
    await ask({ command: "restore", entries: [...saved].filter(([, value]) => value !== null).flat() });
    for (const request of [{ command: "prepare" }, ...requests]) answers.push(await ask(request));
    child.stdin.end();
  }
  return answers;
}

function summary(request, messages, ignoresOrder) {
  const of = (command) => messages.filter((message) => message.command === command);
  const settled = (command) =>
    of(command).flatMap(({ ids, reason, times }) =>
      [...idsIn(ids)].map((id, at) => [id, reason, times && Math.round(times[at] * 1e6)].join()),
    );
  const emitted = (stream) => of("emit").flatMap((emit) => ((emit.stream ?? "default") === stream ? emit.values : []));
  const [sync] = of("sync");
  if (ignoresOrder) for (const [, , , , values] of emitted("default")) values?.sort();
  return {
    request: JSON.stringify(request),
    // Windows with the same end, and timers with the same time, may come in any order.
    results: emitted("default").map(JSON.stringify).sort(),
    order: emitted("default").map(([first, , time]) => [first === "timer", Math.round(time * 1e6)].join()),
    late: emitted("late"),
    acked: settled("ack").sort(),
    failed: settled("fail").sort(),
    raised: typeof sync.error === "string",
    eventTime: sync.event_time ?? null,
    lateCount: sync.late ?? 0,
    outputWatermark: sync.output_watermark === undefined ? null : Math.round(sync.output_watermark * 1e6),
  };
}

const { SEED, SCENARIOS = 8 } = process.env;
const seeds = SEED ? [Number(SEED)] : Array.from({ length: Number(SCENARIOS) }, (_, seed) => seed);

for (const seed of seeds) {
  const scenario = scenarioOf(seed);
  t.test(
    `seed ${seed}: ${scenario.lives[0].testee} with ${JSON.stringify(scenario.conf["testee.window"])}`,
    async (t) => {
      const pidDir = t.testdir();
      const [python, ...others] = await Promise.all(
        Object.values(TESTEES).map((command) => play(command, scenario, pidDir)),
      );
      t.ok(python.some(({ results }) => results.length > 0));
      for (const [index, answers] of others.entries()) {
        const language = Object.keys(TESTEES)[index + 1];
        const first = answers.findIndex((answer, at) => JSON.stringify(answer) !== JSON.stringify(python[at]));
        t.strictSame(answers[first], python[first], `${language} answers as python does`);
      }
    },
  );
}
