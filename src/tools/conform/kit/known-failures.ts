import { existsSync, writeFileSync } from "node:fs";
import { UserError } from "../../../base/user-error.ts";
import type { Result } from "./run-case.ts";
import { readLines } from "./user-file.ts";

const HEADER = "# polybolt known failures, format 1: one case a line";

/**
 * The list of cases that are expected to fail. They still run, and a listed case that does not fail is reported as a
 * failure.
 */
export class KnownFailures {
  readonly #file: string;
  readonly #lines: string[];
  readonly #names: Set<string>;

  constructor(file: string, mayBeMissing: boolean) {
    this.#file = file;
    this.#lines = mayBeMissing && !existsSync(file) ? [HEADER] : readLines(file, "--known-failures");
    this.#names = new Set(this.#lines.map(nameIn).filter(Boolean));
  }

  lists(name: string): boolean {
    return this.#names.has(name);
  }

  mark(result: Result): Result {
    return result.finding !== undefined && this.lists(result.name) ? { ...result, status: "known" } : result;
  }

  /**
   * Returns the listed names whose case ran and did not fail, or does not exist. A case that exists but was not run is
   * not returned.
   */
  stale(results: readonly Result[], existing: readonly string[]): string[] {
    const mended = results.filter(({ finding }) => finding === undefined).map(({ name }) => name);
    return [...this.#names].filter((name) => mended.includes(name) || !existing.includes(name));
  }

  /**
   * Rewrites the file: it removes the cases that did not fail or do not exist, and adds the new failures. The file's
   * comments are kept.
   */
  update(results: readonly Result[], existing: readonly string[]): void {
    const stale = this.stale(results, existing);
    const kept = this.#lines.filter((line) => !stale.includes(nameIn(line))).join("\n");
    const added = results.filter(({ status }) => status === "failed").map(({ name }) => name);
    try {
      writeFileSync(this.#file, `${[kept.trimEnd(), ...added].join("\n")}\n`);
    } catch (error) {
      throw new UserError(`Cannot write the known failures: ${(error as Error).message}`);
    }
  }
}

function nameIn(line: string): string {
  return line.replace(/#.*/, "").trim();
}
