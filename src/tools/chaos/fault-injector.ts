import type { Log } from "../../base/log.ts";
import { duration } from "../../base/number-text.ts";
import { neverRepeats } from "../../model/capabilities.ts";
import { CRASHES_IN_A_ROW, HEARTBEAT_MS } from "../../model/limits.ts";
import type { Task } from "../../model/task.ts";
import type { TaskStart } from "../../model/task-start.ts";
import { sendSignal } from "../../subprocess/process/child.ts";
import { type FaultKind, type Plan, type PlannedFault, schedule } from "./schedule.ts";
import type { Listener } from "./task-listener.ts";

const LONGEST_FAULT_MS = 2000;
/** A slowed task alternates between being stopped and running. These are the two times, in that order. */
const SLOW_CYCLE_MS = [40, 10] as const;
/**
 * The most times that a task is killed without doing work in between. With more kills, the host would conclude that the
 * task always crashes, and would fail the run.
 */
const KILLS_WITHOUT_WORK = CRASHES_IN_A_ROW / 2;

/** One task that faults can be injected into. It stays the same object when the task's process is restarted. */
interface Target {
  readonly start: TaskStart;
  task?: Task;
  ready: boolean;
  /**
   * Whether the task's process may be killed. It is false for a spout that would then read its input again from the
   * start, since the run could never give the right result.
   */
  mayBeKilled: boolean;
  killsWithoutWork: number;
  /** The timer of the fault that is stopping or slowing the task. Undefined while there is no such fault. */
  timer?: NodeJS.Timeout | undefined;
}

/** Kills, freezes and slows the processes of a run's tasks, as the schedule says. */
export class FaultInjector {
  readonly done: Record<FaultKind, number> = { kill: 0, hang: 0, freeze: 0, slow: 0 };
  private readonly faults: Iterator<PlannedFault>;
  private readonly log: Log;
  private readonly targets = new Map<number, Target>();
  private startedAt: number | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(plan: Plan, log: Log) {
    this.faults = schedule(plan);
    this.log = log;
  }

  listen(start: TaskStart): Listener {
    const { component, taskId } = start;
    const sent: Listener["sent"] = ({ command }) => command === "next" && this.begin();
    if (component.source.kind === "builtin") return { sent };
    const mayBeKilled = component.role === "bolt" || neverRepeats(component.capabilities);
    const target: Target = this.targets.get(taskId) ?? { start, ready: false, mayBeKilled, killsWithoutWork: 0 };
    this.targets.set(taskId, target);
    const worked = () => {
      target.killsWithoutWork = 0;
    };
    const markDown = () => {
      target.ready = false;
      unfreeze(target);
    };
    return {
      sent,
      started: (task) => Object.assign(target, { task }),
      ready: () => Object.assign(target, { ready: true }),
      state: () => Object.assign(target, { mayBeKilled: true }),
      ...(component.role === "bolt" ? { ack: worked } : { emit: worked }),
      closing: markDown,
      ended: markDown,
    };
  }

  stop(): void {
    clearTimeout(this.timer);
    for (const target of this.targets.values()) unfreeze(target);
  }

  private begin(): void {
    if (this.startedAt !== undefined) return;
    this.startedAt = performance.now();
    if (this.targets.size > 0) this.planNext(this.startedAt);
  }

  private planNext(startedAt: number): void {
    const { done, value: fault } = this.faults.next();
    if (done) return;
    this.timer = setTimeout(
      () => {
        this.inject(fault);
        this.planNext(startedAt);
      },
      startedAt + fault.atMs - performance.now(),
    );
  }

  /**
   * Injects one fault into the task that it chooses. The fault is skipped if that task is not ready, or if an earlier
   * fault still affects that task.
   */
  private inject({ atMs, kind: planned, target: choice, length }: PlannedFault): void {
    const target = [...this.targets.values()][Math.floor(choice * this.targets.size)];
    if (!target.ready || target.timer) return;
    const { component, label } = target.start;
    const mayKillNow = target.mayBeKilled && target.killsWithoutWork < KILLS_WITHOUT_WORK;
    const kind = mayKillNow || planned === "slow" ? planned : "freeze";
    const deadlineMs = Math.min(component.livenessMs, component.role === "bolt" ? component.timeoutMs : Infinity);
    const ms = Math.ceil(length * Math.min(LONGEST_FAULT_MS, deadlineMs / 2));
    const tell = (what: string) => this.log("info", "chaos", `${(atMs / 1000).toFixed(2)}s: ${what}`);
    this.done[kind]++;
    if (kind === "kill" || kind === "hang") target.killsWithoutWork++;
    switch (kind) {
      case "kill":
        tell(`killing ${label}`);
        target.ready = false;
        signal(target, "SIGKILL");
        break;
      case "hang":
        tell(`freezing ${label} past its liveness of ${duration(component.livenessMs)}`);
        freeze(target, component.livenessMs + 2 * HEARTBEAT_MS, () => unfreeze(target));
        break;
      case "freeze":
        tell(`freezing ${label} for ${duration(ms)}`);
        freeze(target, ms, () => unfreeze(target));
        break;
      case "slow":
        tell(`slowing ${label} for ${duration(ms)}`);
        slow(target, performance.now() + ms);
    }
  }
}

function signal({ task }: Target, name: NodeJS.Signals): void {
  if (task?.pid !== undefined) sendSignal(-task.pid, name);
}

function freeze(target: Target, ms: number, then: () => void): void {
  signal(target, "SIGSTOP");
  target.timer = setTimeout(then, ms);
}

function unfreeze(target: Target): void {
  if (target.timer) signal(target, "SIGCONT");
  clearTimeout(target.timer);
  target.timer = undefined;
}

function slow(target: Target, until: number): void {
  freeze(target, SLOW_CYCLE_MS[0], () => {
    unfreeze(target);
    if (performance.now() < until) target.timer = setTimeout(() => slow(target, until), SLOW_CYCLE_MS[1]);
  });
}
