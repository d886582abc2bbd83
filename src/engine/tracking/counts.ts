import { type ComponentSummary, emptyCounts } from "../../model/summary.ts";
import type { Traits } from "../../model/task.ts";

type Counter = "received" | "emitted" | "acked" | "failed" | "replayed" | "restarts";

/** The totals of one component, which all its tasks add to. */
export class Counts {
  private readonly totals: ComponentSummary;

  constructor(tasks: number) {
    this.totals = emptyCounts(tasks);
  }

  get tasks(): number {
    return this.totals.tasks;
  }

  add(counter: Counter, amount: number): void {
    this.totals[counter] += amount;
  }

  setTasks(tasks: number): void {
    this.totals.tasks = tasks;
  }

  setWire({ protocol, codec }: Traits): void {
    Object.assign(this.totals, { protocol, codec });
  }

  summary(): ComponentSummary {
    return { ...this.totals };
  }
}
