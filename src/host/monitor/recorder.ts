import type { Log } from "../../base/log.ts";
import type { Task } from "../../model/task.ts";
import { RecentLog } from "./recent-log.ts";

const LONGEST_MESSAGE = 16_384;
const METRICS_PER_COMPONENT = 100;
const LONGEST_METRIC_NAME = 200;

/**
 * A metric that a component reports. The protocol does not say whether it is a counter or a gauge, so both its last
 * value and its sum are kept.
 */
export interface OwnMetric {
  readonly name: string;
  last: number;
  sum: number;
  count: number;
}

export interface InputProgress {
  readonly done: number;
  readonly total: number;
}

/**
 * Keeps the log, metrics and progress that a run reports, for an observer that may connect later. The recorder does no
 * work per tuple and has no timer, so every run can afford one.
 */
export class Recorder {
  readonly recentLog = new RecentLog();
  /** The components' own metrics, by component and then by name. */
  readonly metrics = new Map<string, Map<string, OwnMetric>>();
  /** How much input the spouts have read, by component and then by task index. */
  readonly progress = new Map<string, Map<number, InputProgress>>();
  /** Each task that has a process, with the name of its component. */
  readonly processes = new Map<Task, string>();
  private readonly output: Log;
  private readonly overflowed = new Set<string>();
  private logged = 0;

  constructor(output: Log) {
    this.output = output;
  }

  readonly log: Log = (level, source, message) => {
    this.output(level, source, message);
    const kept = message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE)}…` : message;
    this.recentLog.add({ id: ++this.logged, time: Date.now(), level, source, message: kept });
  };

  metric(component: string, name: string, value: number): void {
    const metrics = this.metrics.get(component) ?? new Map<string, OwnMetric>();
    this.metrics.set(component, metrics);
    const known = metrics.get(name);
    if (known) Object.assign(known, { last: value, sum: known.sum + value, count: known.count + 1 });
    else if (metrics.size < METRICS_PER_COMPONENT && name.length <= LONGEST_METRIC_NAME)
      metrics.set(name, { name, last: value, sum: value, count: 1 });
    else if (!this.overflowed.has(component)) {
      this.overflowed.add(component);
      const limit = `${METRICS_PER_COMPONENT} metrics, with names of up to ${LONGEST_METRIC_NAME} characters`;
      this.log("warn", component, `may report ${limit}; the others are left out`);
    }
  }

  inputProgress(component: string, index: number, progress: InputProgress): void {
    this.progress.set(component, (this.progress.get(component) ?? new Map()).set(index, progress));
  }

  started(component: string, task: Task): void {
    for (const other of this.processes.keys()) if (other.pid === undefined) this.processes.delete(other);
    this.processes.set(task, component);
  }
}
