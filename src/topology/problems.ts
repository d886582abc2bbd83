import { printable } from "../base/printable.ts";
import { UserError } from "../base/user-error.ts";

/** The keys and list positions that lead to a value of a topology. */
export type Path = readonly (string | number)[];

export interface Problem {
  readonly path: Path;
  readonly message: string;
  /** True if the problem is in the path's last key, such as a misspelt key, and not in the value of that key. */
  readonly inKey: boolean;
}

const MOST_SHOWN = 200;

/** Collects the problems of a topology, so that they can all be reported at once. */
export class Problems {
  readonly found: Problem[] = [];
  private readonly explained = new Set<string>();
  private readonly enclosing = new Set<string>();

  add(path: Path, message: string): void {
    this.record({ path, message, inKey: false });
  }

  addAtKey(path: Path, message: string): void {
    this.record({ path, message, inKey: true });
  }

  /**
   * Records that another problem already explains why this value is wrong or absent, so that no check reports it again.
   */
  markExplained(path: Path): void {
    this.explained.add(path.join("\0"));
  }

  explains(path: Path): boolean {
    return this.explained.has(path.join("\0"));
  }

  /** Whether a problem was found in this value or in any part of it. */
  liesWithin(path: Path): boolean {
    return this.enclosing.has(path.join("\0"));
  }

  private record(problem: Problem): void {
    this.found.push(problem);
    this.markExplained(problem.path);
    for (let length = 1; length <= problem.path.length; length++) {
      this.enclosing.add(problem.path.slice(0, length).join("\0"));
    }
  }
}

/** Formats a path for a message, as in `bolts.count.inputs[0].from`. */
function formatPath(path: Path): string {
  return path.map((step, index) => (typeof step === "number" ? `[${step}]` : index > 0 ? `.${step}` : step)).join("");
}

export function describeProblem({ path, message }: Problem): string {
  return path.length > 0 ? `${formatPath(path)}: ${message}` : message;
}

/** Returns one error that lists the problems, one on each line. */
export function problemsError(lines: readonly string[]): UserError {
  const shown = lines.slice(0, MOST_SHOWN).map(printable);
  if (lines.length > MOST_SHOWN) shown.push(`… and ${lines.length - MOST_SHOWN} more problems`);
  return new UserError(shown.join("\n"));
}

export interface Place {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

export interface PlacedProblem extends Place {
  readonly message: string;
}

/** Returns one error that lists the problems with their places, sorted by file, line and column. */
export function placedError(problems: readonly PlacedProblem[]): UserError {
  const sorted = problems.toSorted(
    (a, b) => Number(a.file > b.file) - Number(a.file < b.file) || a.line - b.line || a.column - b.column,
  );
  return problemsError([
    ...new Set(sorted.map(({ file, line, column, message }) => `${file}:${line}:${column}: ${message}`)),
  ]);
}
