import pidusage from "pidusage";
import type { Controls } from "../../engine/run/controls.ts";
import type { ComponentSnapshot, TaskSnapshot } from "../../engine/run/snapshot.ts";
import type { InputProgress, OwnMetric, Recorder } from "./recorder.ts";

/** What a component's tasks have done since the run began, including tasks that `scale` has removed. */
export interface Totals {
  busyMs: number;
  cpuMs: number;
  latencySumMs: number;
  readonly latencyBuckets: number[];
  readonly sent: Map<string, number>;
}

export interface ComponentReading extends ComponentSnapshot {
  readonly totals: Totals;
  /** Undefined while the component has no process. A built-in never has one. */
  readonly memoryBytes: number | undefined;
  readonly metrics: readonly OwnMetric[];
  readonly progress: InputProgress | undefined;
}

/** The run's totals at one moment. Rates are computed from the difference between two readings. */
export interface Reading {
  readonly atMs: number;
  readonly deadLetters: number;
  readonly hostCpuMs: number;
  readonly hostMemoryBytes: number;
  readonly components: readonly ComponentReading[];
}

/** Reads the engine's counts and the processes' CPU and memory use. Its totals never fall, even when tasks are replaced. */
export class Meter {
  private readonly controls: Controls;
  private readonly recorder: Recorder;
  private readonly countLetters: () => Promise<number>;
  private readonly totals = new Map<string, Totals>();
  private tasks = new Map<number, TaskSnapshot>();
  private cpuMs = new Map<number, number>();

  constructor(controls: Controls, recorder: Recorder, countLetters: Meter["countLetters"]) {
    this.countLetters = countLetters;
    this.controls = controls;
    this.recorder = recorder;
  }

  async read(): Promise<Reading> {
    const deadLetters = await this.countLetters();
    const memory = await this.readProcesses();
    const snapshots = this.controls.snapshot();
    for (const { name, taskList } of snapshots) for (const task of taskList) this.addTask(this.totalsOf(name), task);
    this.tasks = new Map(snapshots.flatMap(({ taskList }) => taskList.map((task) => [task.id, task])));
    const { user, system } = process.cpuUsage();
    return {
      atMs: performance.now(),
      deadLetters,
      hostCpuMs: (user + system) / 1000,
      hostMemoryBytes: process.memoryUsage.rss(),
      components: snapshots.map((snapshot) => ({
        ...snapshot,
        totals: structuredClone(this.totalsOf(snapshot.name)),
        memoryBytes: memory.get(snapshot.name),
        metrics: Array.from(this.recorder.metrics.get(snapshot.name)?.values() ?? [], (metric) => ({ ...metric })),
        progress: this.progressOf(snapshot.name),
      })),
    };
  }

  /** Adds the processes' new CPU time to the totals, and returns each component's memory. */
  private async readProcesses(): Promise<Map<string, number>> {
    const uses = await Promise.all(
      Array.from(this.recorder.processes, async ([{ pid }, component]) => ({
        component,
        // A process may end at any moment, so failing to read it is no error.
        use: pid === undefined ? undefined : await pidusage(pid).catch(() => undefined),
      })),
    );
    // Without this call, pidusage keeps a file open for each process that it has read.
    pidusage.clear();
    const memory = new Map<string, number>();
    const cpuMs = new Map<number, number>();
    for (const { component, use } of uses) {
      if (!use) continue;
      const before = this.cpuMs.get(use.pid) ?? 0;
      cpuMs.set(use.pid, Math.max(before, use.ctime));
      this.totalsOf(component).cpuMs += Math.max(0, use.ctime - before);
      memory.set(component, (memory.get(component) ?? 0) + use.memory);
    }
    this.cpuMs = cpuMs;
    return memory;
  }

  private addTask(totals: Totals, task: TaskSnapshot): void {
    const before = this.tasks.get(task.id);
    totals.busyMs += Math.max(0, task.busyMs - (before?.busyMs ?? 0));
    totals.latencySumMs += task.latency.sumMs - (before?.latency.sumMs ?? 0);
    for (const [bucket, count] of task.latency.buckets.entries()) {
      totals.latencyBuckets[bucket] =
        (totals.latencyBuckets[bucket] ?? 0) + count - (before?.latency.buckets[bucket] ?? 0);
    }
    for (const [index, { stream, sent }] of task.streams.entries())
      totals.sent.set(stream, (totals.sent.get(stream) ?? 0) + sent - (before?.streams[index].sent ?? 0));
  }

  private totalsOf(name: string): Totals {
    const totals = this.totals.get(name) ?? {
      busyMs: 0,
      cpuMs: 0,
      latencySumMs: 0,
      latencyBuckets: [],
      sent: new Map(),
    };
    this.totals.set(name, totals);
    return totals;
  }

  private progressOf(name: string): InputProgress | undefined {
    const tasks = [...(this.recorder.progress.get(name)?.values() ?? [])];
    return tasks.length === 0
      ? undefined
      : tasks.reduce((sum, { done, total }) => ({ done: sum.done + done, total: sum.total + total }));
  }
}
