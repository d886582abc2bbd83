import { dirname, parse, resolve } from "node:path";
import { describeProblem, type Path, type Problem, Problems, placedError } from "./problems.ts";
import { childSchema, type Schema, topologySchema } from "./schema.ts";
import type { VariableUse } from "./secrets.ts";
import { isMap } from "./shape.ts";
import { fromText, substitute } from "./variables.ts";
import type { YamlFile } from "./yaml-file.ts";

/**
 * A topology that was read from a file of any format and is expressed in polybolt's keys. It has not been checked yet.
 */
export interface WrittenTopology {
  readonly data: unknown;
  /** The folder that relative paths start from. */
  readonly dir: string;
  readonly problems: Problems;
  readonly variableUses?: readonly VariableUse[];
  /** If there are any problems, throws an error that lists each one with its file, line and column. */
  report(problems: readonly Problem[]): void;
}

/**
 * A topology file in polybolt's own format. Its environment variables are substituted, and each scalar is converted to
 * the type that its key expects.
 */
export class TopologyFile implements WrittenTopology {
  readonly data: unknown;
  readonly dir: string;
  readonly problems = new Problems();
  readonly variableUses: VariableUse[] = [];
  private readonly yaml: YamlFile;

  constructor(yaml: YamlFile) {
    this.yaml = yaml;
    this.dir = dirname(resolve(yaml.file));
    const data = this.interpret(yaml.read(), topologySchema, []);
    this.data = isMap(data) ? { name: parse(yaml.file).name, ...data } : data;
  }

  report(problems: readonly Problem[]): void {
    if (problems.length === 0) return;
    throw placedError(
      problems.map((problem) => ({
        ...this.yaml.place(problem.path, problem.inKey),
        message: describeProblem(problem),
      })),
    );
  }

  private interpret(value: unknown, schema: Schema | undefined, path: Path): unknown {
    const child = (item: unknown, step: string | number) =>
      this.interpret(item, childSchema(schema, step), [...path, step]);
    if (Array.isArray(value)) return value.map(child);
    if (isMap(value)) {
      const map = Object.fromEntries(Object.entries(value).map(([key, item]) => [key, child(item, key)]));
      return schema === childSchema(topologySchema, "config") ? this.yaml.withFloats(map, path) : map;
    }

    const types = [schema?.type ?? []].flat();
    if (typeof value === "string") {
      const text = substitute(
        value,
        (message) => this.problems.add(path, message),
        (name) => this.variableUses.push({ path, name }),
      );
      return fromText(text, types);
    }
    return value !== null && types.includes("string") ? (this.yaml.sourceText(path) ?? value) : value;
  }
}
