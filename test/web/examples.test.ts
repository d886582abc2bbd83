import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { exited, project, Run } from "../support/project.ts";
import { call, listening, stop } from "./support.ts";

t.test("reach", async (t) => {
  const dir = packagePath("examples/reach");
  const urls = ["example.com/cats", "example.com/news", "example.com/diary", "example.com/unshared"];
  const direct = `
from network import *
print([len({p for s in sharers_of(url) for p in followers_of(s)}) for url in ${JSON.stringify(urls)}])`;
  const expected = JSON.parse(execFileSync("python3", ["-B", "-c", direct], { cwd: dir }));
  t.equal(new Set(expected).size, urls.length, "each URL has another reach");

  const scratch = project(t, {});
  const run = scratch.cli(["run", `${dir}/topology.yaml`, "--state-dir", "state"], { env: { REACH_PORT: "0" } });
  const url = await listening(run);
  const answers = await Promise.all([...urls, ...urls].map((shared) => call(`${url}/${shared}`)));
  t.strictSame(
    answers.map(({ json }) => json),
    [...expected, ...expected],
  );
  exited(t, await stop(run), 0);
});

t.test("live-word-count", async (t) => {
  const dir = packagePath("examples/live-word-count");
  const scratch = project(t, {});
  const child = spawn(process.execPath, [`${dir}/replay.js`, "--state-dir", scratch.path("state")], {
    env: { ...process.env, REPLAY_PORT: "0", PYTHONDONTWRITEBYTECODE: "1" },
  });
  t.teardown(() => void child.kill());
  const run = new Run(scratch, child);
  await run.until(() => run.rows.length >= 6);
  child.kill();
  exited(t, await run.ended, 0);

  // The sixth window is a full one, of 500 posts.
  const posts = readFileSync(`${dir}/posts.txt`, "utf8").toLowerCase().trim().split("\n");
  const count = (word) => (posts.join(" ").split(word).length - 1) * (500 / posts.length);
  const { top } = run.rows[5];
  t.strictSame(Object.keys(top).slice(0, 1), ["coffee"]);
  t.hasStrict(top, { coffee: count("coffee"), thunder: count("thunder"), puppy: count("puppy") });
});
