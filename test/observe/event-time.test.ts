import { setTimeout } from "node:timers/promises";
import t from "tap";
import { timeArgument } from "../../src/tools/cli/arguments.ts";
import { lagText } from "../../src/tools/observe/event-time-text.ts";
import { print } from "../support/components.ts";
import { exited } from "../support/project.ts";
import { addEvents, eventTimeProject, following, summing, T } from "./event-time-project.ts";
import { ask, command } from "./support.ts";

const YEAR = 365 * 86_400;

/** Waits until the run's figures meet a condition, which also gets each component's figures by name. */
async function figuresWhen(folder, run, condition) {
  await run.until(() => /metrics are at/.test(run.stderr));
  for (;;) {
    if (run.code !== undefined) throw new Error(`the run ended before ${condition}:\n${run.stderr}`);
    const figures = await ask(folder, { command: "status" }).catch(() => undefined);
    const byName = figures && Object.fromEntries(figures.components.map((one) => [one.name, one]));
    if (figures && condition(byName, figures)) return;
    await setTimeout(50);
  }
}

t.test("status, the metrics and the dead letters show watermarks and rejected tuples", async (t) => {
  const folder = eventTimeProject(t, {
    idle_input: "1h",
    spouts: { fast: following("fast"), slow: following("slow") },
    bolts: { minutes: summing("fast", "slow"), print: print("minutes") },
  });
  addEvents(folder, "fast", T + 600);
  addEvents(folder, "slow", T + 120);
  const run = folder.start(["--metrics", "0"]);
  await figuresWhen(folder, run, ({ minutes }) => minutes.event_time?.watermark === T + 120);
  addEvents(folder, "fast", T, T * 1000);
  await figuresWhen(folder, run, (_, { dead_letters }) => dead_letters === 2);

  const [text, json, letters] = await Promise.all([
    command(folder, "status"),
    command(folder, "status", "--json"),
    folder.cli(["dead-letters", "list", "topology.yaml"]).ended,
  ]);
  t.match(text.stdout, /\nminutes +2023-11-14T22:16:00Z +[\d,]+d \d+h +8m 0s +1 +slow \w+/);
  const { time, components } = JSON.parse(json.stdout);
  const [{ event_time: figures }, ...others] = components.filter(({ event_time }) => event_time !== null);
  t.strictSame(others, []);
  t.hasStrict(figures, {
    watermark: T + 120,
    behind_newest_seconds: 480,
    held_back_by: { component: "slow" },
    late: 1,
  });
  t.ok(Math.abs(time / 1000 - figures.lag_seconds - figures.watermark) < 60, "the lag is measured from the clock");
  t.match(letters.stdout, new RegExp(`from fast  late for minutes\\[\\d\\]\\n +\\[${T},1\\]`));
  t.match(letters.stdout, /from fast {2}too far in the future for minutes\[\d\]\n/);

  const [, address] = await run.logged(/metrics are at (\S+)/);
  const samples = (await (await fetch(address)).text()).match(/^polybolt_(watermark|late)_.*/gm);
  const labels = 'topology="topology",component="minutes"';
  t.match(samples, [
    `polybolt_watermark_timestamp_seconds{${labels}} ${T + 120}`,
    /^polybolt_watermark_lag_seconds\S+ \d{8}/,
    `polybolt_watermark_behind_newest_seconds{${labels}} 480`,
    `polybolt_watermark_held_back{${labels},by="slow"} 1`,
    `polybolt_late_total{${labels}} 1`,
  ]);
  t.equal(samples.length, 5);
});

t.test("a watermark in the future is set back, and the late tuples then count", async (t) => {
  const folder = eventTimeProject(t, {
    max_future: "none",
    spouts: { events: following("events") },
    bolts: {
      minutes: summing("events"),
      again: { ...summing("minutes"), timezone: "Europe/Berlin" },
      print: print("minutes"),
    },
  });
  const setBack = (...args) => command(folder, "state", ...args.slice(0, -1), "--watermark", args.at(-1));
  const watermarks = async () => JSON.parse((await command(folder, "state", "--json")).stdout).checkpoint.watermarks;
  t.match((await setBack("minutes", `${T}`)).stderr, "has no checkpoint with a watermark");

  // The second stray time closes the window of the first, whose result moves the watermark downstream too.
  const stray = Math.floor(Date.now() / 60_000) * 60 + YEAR;
  addEvents(folder, "events", T, stray, stray + 60);
  const first = folder.start(["--metrics", "0"]);
  await figuresWhen(folder, first, ({ again }) => again.event_time?.watermark >= stray);
  addEvents(folder, "events", T + 61, T + 62);
  await figuresWhen(folder, first, (_, { dead_letters }) => dead_letters === 2);
  t.hasStrict(await setBack("minutes", `${T}`), { code: 1, stderr: "topology is running. Stop it first.\n" });
  await ask(folder, { command: "stop" });
  await first.ended;

  const [shown, ...refused] = await Promise.all([
    command(folder, "state"),
    setBack(`${T}`),
    setBack("minuts", `${T}`),
    setBack("minutes", `${T * 1000}`),
    setBack("again", "2023-11-14 22:15"),
  ]);
  t.match(shown.stdout, `the watermark of minutes is ${stray + 60} (${new Date(stray * 1000).getUTCFullYear()}-`);
  t.match(shown.stdout, "`polybolt state FILE minutes --watermark TIME`");
  t.match(refused, [
    { code: 2, stderr: "needs the name of a bolt" },
    { code: 2, stderr: 'did you mean "minutes"?' },
    { code: 2, stderr: "can only be set back" },
    { code: 2, stderr: "has the timezone Europe/Berlin" },
  ]);

  const reset = await setBack("minutes", "2023-11-14T23:15+01:00");
  exited(t, reset, 0);
  t.match(reset.stderr, /of again is set back from \S+ to 2023-11-14T22:15:00Z, because it is downstream of minutes/);
  t.notMatch(reset.stderr, "in the future");
  t.strictSame(await watermarks(), { minutes: T + 60, again: T + 60 });

  exited(t, await folder.cli(["dead-letters", "replay", "topology.yaml"]).ended, 0);
  addEvents(folder, "events", T + 63, T + 120, stray + 120);
  const second = folder.start();
  await second.until(() => second.rows.length >= 3);
  const expected = [
    { time: T + 60, n: 3 },
    { time: T + 120, n: 1 },
    { time: stray + 60, n: 1 },
  ];
  t.strictSame(second.rows, expected, "the window that was open before is kept too");
  await ask(folder, { command: "stop" });
  exited(t, await second.ended, 0);
});

t.test("--watermark takes seconds and ISO 8601 text", async (t) => {
  const zoned = [`${T}`, " 2023-11-14t22:14:00z", "2023-11-14 23:14+01", "2023-11-14T16:44:00,000-0530"];
  for (const text of zoned) t.strictSame(timeArgument(text), { seconds: T, lacksZone: false }, text);
  t.strictSame(timeArgument("2023-11-14"), { seconds: 1_699_920_000, lacksZone: true });
  for (const text of ["", "now", "2023-02-30", "2023-13-01", "2023-11-14T25:00", "14.11.2023", `${T}000000`])
    t.throws(() => timeArgument(text), /ISO 8601/, text);
});

t.test("a watermark in the future is shown as ahead", async (t) => {
  t.equal(lagText(-YEAR), "365d 0h ahead");
});
