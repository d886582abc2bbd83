import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, writeFileSync } from "node:fs";
import t, { type Test } from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { exited, project } from "../support/project.ts";
import { expectedResults, LAST_NUMBER } from "./expected.ts";
import { GROUPED_VALUES, LANGUAGES, ORDERS } from "./inputs.ts";

t.jobs = 2;

/** A new folder with the project, and with all that the released version left in it. */
function unpack(t: Test, archive: string, topology: string, env: Record<string, string> = {}) {
  const folder = project(t, {});
  cpSync(packagePath("test/released-stores/project"), folder.dir, { recursive: true });
  const path = packagePath(`test/released-stores/9afe244/${archive}.tar.gz`);
  execFileSync("tar", ["-xzf", path, "--no-same-owner", "--touch"], { cwd: folder.dir });
  const start = (command: string, flags: string[] = [], more = {}) =>
    folder.cli([...command.split(" "), topology, ...flags], { env: { ...env, ...more } });
  const succeed = async (...args: Parameters<typeof start>) => {
    const run = await start(...args).ended;
    exited(t, run, 0);
    return run;
  };
  return { folder, start, succeed };
}

const linesOf = (text: string) => text.split("\n").slice(0, -1);

// A store may first be opened by `run` or by a replay without a running host, so each of those gets two languages.
const OPENED_BY_RUN = ["ruby", "typescript"];

for (const [language, { script, ...samples }] of Object.entries(LANGUAGES)) {
  t.test(`${language}: state, timers, windows, carried roots and dead letters resume exactly`, async (t) => {
    const env = { SCRIPT: script, LAST_NUMBER: String(LAST_NUMBER) };
    const { folder, start, succeed } = unpack(t, language, "stateful.yaml", env);

    const listed = await succeed("dead-letters list", ["--json"]);
    const letter = { source: "orders", fields: ["amount", "note"], component: "ledger", reason: "exception" };
    t.match(listed.rows, Array(2).fill({ ...letter, attempts: 1, error: /the amount is too large/ }));
    t.strictSame(
      linesOf(listed.stdout)
        .map((line) => line.match(/"values":(\[.*\])/)?.[1])
        .sort(),
      ORDERS.before.slice(1).map(([amount, note]) => `[${amount},${note}]`),
    );

    const running = OPENED_BY_RUN.includes(language) ? start("run") : undefined;
    await running?.until(() => folder.read("results.jsonl").includes(`{"amount":${LAST_NUMBER},`));
    t.match((await succeed("dead-letters replay")).stderr, /replayed 2 dead letters/);
    if (running) {
      running.child.kill("SIGINT");
      exited(t, await running.ended, 0);
    }

    await succeed("run", [], { COMPLETE: "1" });
    const [soon] = folder.rows("reminders.jsonl");
    t.strictSame(linesOf(folder.read("results.jsonl")).sort(), expectedResults(samples, soon).sort());
  });
}

t.test(
  "a checkpoint that was set aside is restored with its dead letters, and keys reach the same tasks",
  async (t) => {
    const { start, succeed } = unpack(t, "set-aside", "set-aside.yaml");
    const [{ set_aside: setAside }] = (await succeed("state", ["--json"])).rows;
    t.match(setAside, [{ number: 1, dead_letters: 2, reason: /--fresh/ }]);
    await succeed("state", ["--restore", "1"]);

    // One letter failed in a bolt with state. The other failed after its commit, so it goes only to the bolt `alert`.
    const replay = await succeed("dead-letters replay");
    t.strictSame(linesOf(replay.stdout).sort(), ['{"alert":"sent"}', '{"value":"unlucky","count":1}']);

    const run = start("run");
    await run.until(() => run.rows.length >= GROUPED_VALUES.length);
    run.child.kill("SIGINT");
    exited(t, await run.ended, 0);
    t.strictSame(linesOf(run.stdout).sort(), GROUPED_VALUES.map((value) => `{"value":${value},"count":2}`).sort());
  },
);

t.test("without state, followed CSV files carry on from their positions, and a refused record is kept", async (t) => {
  const { folder, start, succeed } = unpack(t, "stateless", "stateless.yaml");
  const { rows } = await succeed("dead-letters list", ["--json"]);
  t.match(rows, [{ source: "rows", reason: "refused", error: /a\.csv/ }]);
  t.match(JSON.stringify(rows), "2,too,many");
  await succeed("dead-letters drop");

  const run = start("run");
  for (const [file, row, written] of [
    ["in/a.csv", "5,Bob\n", "5,Bob"],
    ["in/b.csv", "Eve;6\r\n", "6,Eve"],
  ]) {
    appendFileSync(folder.path(file), row);
    await run.until(() => folder.read("results.csv").includes(written));
  }
  run.child.kill("SIGINT");
  exited(t, await run.ended, 0);
  t.equal(folder.read("results.csv"), 'id,name\n1,Ada\n3,"two\nlines"\n4,żółw\n5,Bob\n6,Eve\n');
});

// These stores do not record the window, so an adapter has to tell a change from the windows that are open.
// Each language takes one of the changes, or all of them with FULL=1.
const WINDOW_CHANGES = [
  ["tumbling", "sliding", /windows of 10 s, but the bolt now has sliding windows of 20 s every 10 s/],
  ["session", "tumbling", /session windows.*, but the bolt now has tumbling windows of 10 s/],
  ["sliding-count", "tumbling-count", /windows of 4 tuples.*, but the bolt now has tumbling windows of 3 tuples/],
  ["sliding", "session", /windows of 20 s.*, but the bolt now has session windows with a gap of 10 s/],
] as const;

for (const [index, [language, { script }]] of Object.entries(LANGUAGES).entries()) {
  for (const [before, after, message] of process.env.FULL ? WINDOW_CHANGES : [WINDOW_CHANGES[index]]) {
    t.test(`${language}: a change from ${before} to ${after} windows is refused`, async (t) => {
      const env = { SCRIPT: script, LAST_NUMBER: String(LAST_NUMBER), COMPLETE: "1" };
      const { folder, start } = unpack(t, language, "stateful.yaml", env);
      const changed = folder.read("stateful.yaml").replace(`Windows, ${before}]`, `Windows, ${after}]`);
      writeFileSync(folder.path("stateful.yaml"), changed);
      const run = await start("run").ended;
      exited(t, run, 1);
      t.match(run.stderr, message);
    });
  }
}
