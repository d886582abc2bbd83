import { readdirSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../src/base/package-root.ts";
import { rubyTool } from "../setup/system-packages.ts";
import { VIRTUALENV } from "../setup/tools.ts";
import { type OutcomeReader, readCheck, readMinitest, readPhpunit, readPytest, readTap } from "./outcomes.ts";

export interface Step {
  /** The name is shown in the report, and matched by `npm test -- WORD`. */
  readonly name: string;
  readonly argv: readonly string[];
  /** The working folder, relative to the package's root. */
  readonly cwd: string;
  readonly read: OutcomeReader;
}

const TYPED_SCRIPTS = [
  "examples/online-learning",
  "examples/trending-topics",
  "src/topology/import/describe_streamparse.py",
  "src/tools/init/templates/python/count.py",
  "src/tools/init/templates/python/split.py",
].map((path) => packagePath(path));

const LONG_TESTS = ["test/package/", "test/simulation/"];

export function allSteps(): Step[] {
  return [...tapFiles().map(tapStep), ...adapterTests(), ...checks()];
}

/** Lists the tap test files. Those that take longest come first, so that the suite does not end with one core idle. */
export function tapFiles(): string[] {
  const files = ["test", "adapters/typescript/test"].flatMap((folder) => filesIn(folder, ".test.ts"));
  const isLong = (file: string) => Number(LONG_TESTS.some((prefix) => file.startsWith(prefix)));
  return files.sort((a, b) => isLong(b) - isLong(a));
}

/** A test file with this suffix spends most of its time waiting for a server or a timeout, and uses little CPU. */
export function mostlyWaits(name: string): boolean {
  return name.endsWith(".slow.test.ts");
}

/** Runs a tap file in a plain Node process. tap's own runner would add coverage hooks and a type check to each file. */
export function tapStep(file: string): Step {
  // tap is loaded before tsx, so that its hundreds of modules do not pass through tsx's slower loader.
  const argv = [process.execPath, "--import", "tap", "--import", "tsx/esm", file];
  return { name: `tap ${file}`, argv, cwd: ".", read: readTap };
}

export function adapterTests(): Step[] {
  const step = (runner: string, cwd: string, argv: string[], read: OutcomeReader) => ({
    name: `${runner} ${cwd}`,
    argv,
    cwd,
    read,
  });
  return [
    step("pytest", "adapters/python", [pythonTool("pytest"), "-q", "--tb=short"], readPytest),
    step("minitest", "adapters/ruby", ["ruby", "test/all.rb"], readMinitest),
    step("phpunit", "adapters/php", ["phpunit", "--do-not-cache-result", "--colors=never"], readPhpunit),
  ];
}

export function checks(): Step[] {
  const check = (name: string, argv: string[], cwd = ".") => ({ name: `lint ${name}`, argv, cwd, read: readCheck });
  return [
    check("typescript: biome", [
      nodeTool("biome"),
      "check",
      "--error-on-warnings",
      "--reporter=concise",
      "--colors=off",
    ]),
    check("typescript: layers", [process.execPath, "--import", "tsx", "scripts/lint-layers.ts"]),
    check("typescript: tsc", [nodeTool("tsc")]),
    check("typescript: tsc of the page", [nodeTool("tsc"), "--project", "src/tools/dashboard/page"]),
    check("typescript: tsc of the examples", [nodeTool("tsc"), "--project", "examples"]),
    check("python: ruff check", [pythonTool("ruff"), "check"]),
    check("python: ruff format", [pythonTool("ruff"), "format", "--check"]),
    check("python: mypy", [pythonTool("mypy"), "--strict", "src", ...TYPED_SCRIPTS], "adapters/python"),
    check("ruby: rubocop", ["rubocop", "--format", "emacs"]),
    check("ruby: rbs", [...rubyTool("rbs", "rbs"), "-I", "sig", "validate", "--silent"], "adapters/ruby"),
    check("php: phpcs", ["phpcs", "-q", "--report=emacs"]),
    check("perl: perlcritic", ["perlcritic", "--quiet", "examples/perl-adapter"]),
  ];
}

function nodeTool(name: string): string {
  return packagePath("node_modules/.bin", name);
}

function pythonTool(name: string): string {
  return join(VIRTUALENV, "bin", name);
}

function filesIn(folder: string, suffix: string): string[] {
  return readdirSync(packagePath(folder), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(suffix))
    .map((file) => join(folder, file))
    .sort();
}
