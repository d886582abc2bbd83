import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import type { Test } from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { project } from "../topology/project.ts";

export function run(cwd: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });
}

/** A git repository of the working tree as it is now, committed or not, with nothing built or installed. */
export function freshCheckout(t: Test): string {
  const dir = project(t);
  const files = run(packagePath(), "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files.filter((file) => file && existsSync(packagePath(file)))) {
    cpSync(packagePath(file), join(dir, file));
  }
  const settings = ["user.name=Test", "user.email=test@example.com", "commit.gpgsign=false"];
  run(dir, "git", "init");
  run(dir, "git", "add", ".");
  run(dir, "git", ...settings.flatMap((setting) => ["-c", setting]), "commit", "--no-verify", "--message=Snapshot");
  return dir;
}
