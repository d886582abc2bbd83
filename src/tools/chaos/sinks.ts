import { devNull } from "node:os";
import type { StartTask, TaskStart } from "../../model/task-start.ts";
import { rowTexts } from "./row-texts.ts";
import type { Listener } from "./task-listener.ts";

export const MOST_COMPARED = 5_000_000;

/** Makes the `file` and `stdout` sinks write to the null device, so that the output of real runs is left untouched. */
export function withoutOutput(startTask: StartTask): StartTask {
  return (start, events) => {
    const { component } = start;
    const { role, source } = component;
    if (role !== "bolt" || source.kind !== "builtin" || !["file", "stdout"].includes(source.name)) {
      return startTask(start, events);
    }
    const nowhere = { ...source, name: "file", options: { path: devNull, append: false } };
    return startTask({ ...start, component: { ...component, source: nowhere } }, events);
  };
}

export interface Difference {
  /** The sink's name and the tuple's values. */
  readonly tuple: string;
  readonly count: number;
}

/**
 * Compares the tuples that the built-in sinks received in two runs. It keeps only the difference between their counts.
 */
export class Comparison {
  expected = 0;
  overflowed = false;
  private readonly balance = new Map<string, number>();

  listen({ component }: TaskStart, run: "undisturbed" | "disturbed"): Listener {
    if (component.source.kind !== "builtin") return {};
    return {
      sent: (request) => {
        if (request.command !== "tuples") return;
        if (run === "undisturbed") this.expected += request.count;
        for (const values of request.parts.flatMap(rowTexts)) {
          this.add(`${component.name} ${values}`, run === "undisturbed" ? -1 : 1);
        }
      },
    };
  }

  differences(): { missing: Difference[]; extra: Difference[] } {
    const all = [...this.balance];
    const withSign = (sign: number) =>
      all.filter(([, count]) => count * sign > 0).map(([tuple, count]) => ({ tuple, count: count * sign }));
    return { missing: withSign(-1), extra: withSign(1) };
  }

  private add(tuple: string, change: number): void {
    const count = (this.balance.get(tuple) ?? 0) + change;
    if (count === 0) this.balance.delete(tuple);
    else if (this.balance.size < MOST_COMPARED || this.balance.has(tuple)) this.balance.set(tuple, count);
    else this.overflowed = true;
  }
}
