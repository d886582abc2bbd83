import { spawn } from "node:child_process";
import { chmodSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import tap from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { exited, project, Run } from "../support/project.ts";
import { Page } from "./pages.ts";

/**
 * Follows the page from an empty folder:
 *
 * - `file=NAME` is saved under that name.
 * - In `console`, each `$` line is run, and must print the lines under it and exit with 0 or `exit=CODE`.
 * - `console background` goes on running, and `log` shows more of what it prints.
 *
 * Lines may come in any order and among others, as tasks run side by side. `…` stands for any text.
 */
tap.test("the tutorial does what it shows", async (t) => {
  const folder = project(t, {
    "bin/polybolt": `#!/bin/sh\nexec "${process.execPath}" "${packagePath("dist/cli.js")}" "$@"\n`,
  });
  chmodSync(folder.path("bin/polybolt"), 0o755);
  const env = { ...process.env, PATH: folder.path("bin") + delimiter + process.env.PATH, PYTHONDONTWRITEBYTECODE: "1" };
  let cwd = folder.dir;
  let background: Run;

  const start = (command: string) => {
    const child = spawn("sh", ["-c", command], { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
    t.teardown(() => void child.kill("SIGKILL"));
    return new Run(folder, child);
  };
  const awaitLog = async (shown: string, place: string) => {
    await background.until(() => missing(shown, background).length === 0);
    t.pass(`${place}: the run prints what is shown`);
  };

  for (const { place, language, marks, text } of new Page("docs/tutorial.md").fences) {
    if (marks.file) writeFileSync(join(cwd, marks.file as string), text);
    else if (marks.log) await awaitLog(text, place);
    else if (language !== "console") t.fail(`${place} is no step that this test can take`);
    if (language !== "console") continue;

    for (const [, command, shown] of text.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
      if (command.startsWith("cd ")) cwd = join(cwd, command.slice("cd ".length));
      else if (marks.background) {
        background = start(`exec ${command}`);
        await awaitLog(shown, place);
      } else {
        const run = await start(command).ended;
        exited(t, run, Number(marks.exit ?? 0));
        t.same(missing(shown, run), [], `${place}: ${command}`, { printed: run.stdout + run.stderr });
        if (!t.passing()) return;
      }
    }
    const link = marks.background && /http:\/\/127\.0\.0\.1:\S+/.exec(background.stderr)?.[0];
    if (link) t.match(await (await fetch(link)).text(), /<title>/, "the dashboard is at its link");
  }
  await background.ended;
});

function missing(shown: string, { stdout, stderr }: Run): string[] {
  const squeeze = (text: string) => text.split("\n").map((line) => line.trim().replace(/\s+/g, " "));
  const printed = squeeze(`${stdout}\n${stderr}`);
  return squeeze(shown).filter((line) => {
    const pattern = new RegExp(`^${line.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll("…", ".*")}$`);
    return line !== "" && !printed.some((other) => pattern.test(other));
  });
}
