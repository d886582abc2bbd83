import { packagePath } from "../../src/base/package-root.ts";
import { conform } from "../../src/tools/cli/conform.ts";

export const PYTHON = packagePath(".tools/venv/bin/python");

export function fixture(name) {
  return packagePath("test/conform/fixtures", name);
}

/** The command of the Python testee, made to break one rule or `nothing`. */
export function breaking(rule) {
  return [PYTHON, "-B", fixture("broken_testee.py"), rule];
}

export async function run(command, options = {}) {
  let output = "";
  const code = await conform(command, options, (text) => {
    output += text;
  });
  return { code, output };
}

export async function report(command, options = {}) {
  const { code, output } = await run(command, { ...options, reporter: "json" });
  return { code, ...JSON.parse(output) };
}

export function notPassed(results) {
  return results.filter(({ status }) => status !== "passed");
}
