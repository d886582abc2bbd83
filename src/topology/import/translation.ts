import {
  describeProblem,
  type Path,
  type Place,
  type PlacedProblem,
  type Problem,
  Problems,
  placedError,
} from "../problems.ts";
import type { WrittenTopology } from "../topology-file.ts";

export type Keys = Record<string, unknown>;

export interface Translated extends Keys {
  inputs?: Keys[];
}

/**
 * A Storm topology, translated to the keys of a polybolt topology file. It remembers where each part came from, so that
 * problems point into the original files.
 */
export class Translation implements WrittenTopology {
  readonly data = { spouts: Object.create(null), bolts: Object.create(null) } as Keys &
    Record<"spouts" | "bolts", Record<string, Translated>>;
  readonly dir: string;
  readonly problems = new Problems();
  private readonly origins = new Map<string, Place>();
  private readonly refusals: PlacedProblem[] = [];
  private readonly unreadLines = new Set<string>();

  constructor(file: string, dir: string) {
    this.dir = dir;
    this.setOrigin([], { file, line: 1, column: 1 });
  }

  setTopKey(key: "name" | "config", value: unknown): void {
    this.data[key] = value;
  }

  addComponent(role: "spout" | "bolt", name: string, component: Translated): void {
    this.data[`${role}s`][name] = component;
  }

  removeBolt(name: string): void {
    delete this.data.bolts[name];
  }

  /** Adds an input to a bolt that has been added before, and returns the input's path. */
  addInput(name: string, input: Keys): Path {
    const bolt = this.data.bolts[name];
    bolt.inputs ??= [];
    return ["bolts", name, "inputs", bolt.inputs.push(input) - 1];
  }

  /** Records where a value came from. Problems that are found at or under `path` are then reported at `place`. */
  setOrigin(path: Path, place: Place): void {
    this.origins.set(path.join("\0"), place);
  }

  refuse(place: Place, message: string): void {
    if (this.isRead(place)) this.refusals.push({ ...place, message });
  }

  /**
   * Records a problem for a line whose real text is unknown, such as one with a placeholder that has no value. No other
   * problem is reported for that line.
   */
  refuseLine(place: Place, message: string): void {
    this.refusals.push({ ...place, message });
    this.unreadLines.add(`${place.line}:${place.file}`);
  }

  isRead({ file, line }: Place): boolean {
    return !this.unreadLines.has(`${line}:${file}`);
  }

  /**
   * Returns an empty component to put in the place of one that cannot be translated, so that the bolts that read from
   * it cause no further problems.
   */
  placeholderFor(path: Path): Translated {
    for (const key of ["run", "outputs"]) this.problems.markExplained([...path, key]);
    return {};
  }

  report(problems: readonly Problem[]): void {
    const placed = problems.map((problem) => ({ ...this.origin(problem.path), message: describeProblem(problem) }));
    const all = [...this.refusals, ...placed.filter((problem) => this.isRead(problem))];
    if (all.length > 0) throw placedError(all);
  }

  private origin(path: Path): Place {
    return this.origins.get(path.join("\0")) ?? this.origin(path.slice(0, -1));
  }
}

export function javaRefusal(what: string, className: string): string {
  return `${what} is the Java class ${className}, which polybolt cannot run`;
}

export const INSTEAD_OF_JAVA = "replace it with a shell component, or move to a topology file and use a built-in";
