import { packagePath } from "../../src/base/package-root.ts";
import { importsOf } from "../imports.ts";
import { adapterTests, checks, mostlyWaits, type Step, tapFiles, tapStep } from "./steps.ts";

/** This test runs the built command line on a topology with real interpreters. */
const SMOKE_TEST = "test/run/first-steps.test.ts";

/** The packages and paths through which a test starts other processes, such as interpreters, servers or a browser. */
const STARTS_PROCESSES = [
  "node:child_process",
  "execa",
  "playwright-core",
  "dist/",
  "scripts/setup/",
  "scripts/suite/",
  "src/host/host.ts",
  "src/host/index.ts",
  "src/subprocess/process/child.ts",
  "src/subprocess/process/program-task.ts",
  "src/subprocess/process/reaper.ts",
  "src/tools/cli/conform.ts",
  "src/tools/conform/kit/run-case",
];

/** The steps of `npm test -- quick`: the unit tests, the simulation, the linters and one smoke test. */
export function quickSteps(): Step[] {
  const files = tapFiles().filter((file) => file === SMOKE_TEST || isUnitTest(file));
  return [...files.map(tapStep), ...adapterTests(), ...checks()];
}

/**
 * A unit test is a test file that starts no other process. This is read from the imports of the file and of the test
 * helpers that it uses, so a new unit test joins the quick steps without being listed anywhere.
 */
function isUnitTest(file: string): boolean {
  if (mostlyWaits(file)) return false;
  const files = new Set([file]);
  for (const current of files) {
    for (const { target, isFile } of importsOf(packagePath(), current)) {
      if (STARTS_PROCESSES.some((prefix) => target.startsWith(prefix))) return false;
      if (isFile && /(^|\/)test\/.*\.ts$/.test(target)) files.add(target);
    }
  }
  return true;
}
