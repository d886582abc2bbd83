import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import t, { type Test } from "tap";
import { installSystemPackages } from "../../scripts/setup/system-packages.ts";
import { project } from "../topology/project.ts";

/** Puts only these stand-ins on PATH, away from any terminal, so that the machine's own apt-get is out of reach. */
function machine(t: Test, uid: number, scripts: Record<string, string>) {
  const dir = project(
    t,
    Object.fromEntries(Object.entries(scripts).map(([name, text]) => [name, `#!/bin/sh\n${text}`])),
  );
  for (const name of Object.keys(scripts)) chmodSync(join(dir, name), 0o755);
  symlinkSync("/bin/sh", join(dir, "sh"));
  symlinkSync("/usr/bin/env", join(dir, "env"));
  const { PATH } = process.env;
  process.env.PATH = dir;
  t.teardown(() => {
    process.env.PATH = PATH;
  });
  t.intercept(process.stdin, "isTTY", { value: false });
  t.capture(process, "getuid", () => uid);
  t.capture(console, "error");
  const log = join(dir, "apt-get.log");
  return { log, needs: { present: ["sh", "-c", ":"], absent: ["sh", "-c", `test -f ${log}`] } };
}

const APT_GET = 'echo "$@" >> "$0.log"';

t.test("root installs only what is missing, and only once", async (t) => {
  const { log, needs } = machine(t, 0, { "apt-get": APT_GET });
  await installSystemPackages(needs);
  await installSystemPackages(needs);
  t.equal(readFileSync(log, "utf8"), "update -qq\ninstall --yes --no-install-recommends absent -qq\n");
});

t.test("a user who needs a password is given the command", async (t) => {
  const { log, needs } = machine(t, 1000, { "apt-get": APT_GET, sudo: "exit 1" });
  await t.rejects(installSystemPackages(needs), /\n {2}sudo apt-get install .* absent$/);
  t.notOk(existsSync(log));
});

t.test("with no apt-get, or one that fails, the missing packages are named", async (t) => {
  for (const scripts of [{}, { "apt-get": "exit 100" }]) {
    await t.test(Object.keys(scripts).join() || "none", async (t) => {
      await t.rejects(installSystemPackages(machine(t, 0, scripts).needs), /Missing system packages: absent\./);
    });
  }
});
