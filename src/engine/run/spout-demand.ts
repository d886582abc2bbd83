import { MIB } from "../../base/sizes.ts";
import type { Supply } from "../failure/circuit-breaker.ts";
import type { RunContext } from "../tasks/run-context.ts";
import type { Demand, SpoutWorker } from "../tasks/spout-worker.ts";
import type { Controls } from "./controls.ts";
import { StartOrder } from "./start-order.ts";
import type { TaskGraph } from "./task-graph.ts";

/**
 * The run fails when a queue that is fed by the closing edge of a cycle holds more than this many bytes. Such an edge
 * gives no backpressure, so nothing else limits the queue.
 */
const CYCLE_BYTES = 512 * MIB;
/** When the spouts seem idle, the host checks again after this long. */
const CONFIRM_IDLE_MS = 10;

/** Decides how much each spout is asked for, and tells what the spouts can still supply. */
export class SpoutDemand {
  private readonly tasks: TaskGraph;
  private readonly run: RunContext;
  private readonly controls: Controls;
  private readonly order: StartOrder;
  private readonly untilIdleMs: number | undefined;
  private confirmIdleAt = Infinity;

  constructor(tasks: TaskGraph, run: RunContext, controls: Controls, untilIdleMs: number | undefined) {
    this.tasks = tasks;
    this.run = run;
    this.controls = controls;
    this.order = new StartOrder(tasks, run);
    this.untilIdleMs = untilIdleMs;
  }

  /** Whether some spout cannot go on until the bolts have settled what they hold. */
  get isWaitingForBolts(): boolean {
    return this.order.isWaitingForBolts || this.tasks.spouts.some((task) => task.isCapped);
  }

  stepSpouts(now: number): void {
    const { order } = this;
    const demand = this.demandForAll();
    order.step();
    for (const task of this.tasks.spouts) {
      const isHeld = demand !== "inactive" && order.isHeld(task);
      task.step(now, order.mustWait(task.spout) ? "inactive" : isHeld ? "none" : demand);
    }
  }

  /** Whether `--until-idle` should stop the run. */
  hasFallenIdle(flowingSince: number): boolean {
    const { untilIdleMs } = this;
    const { scheduler, clock } = this.run;
    const { spouts } = this.tasks;
    if (untilIdleMs === undefined) return false;
    const idleUntil = untilIdleMs + Math.max(flowingSince, ...spouts.map((spout) => spout.idleSince));
    const seemsIdle =
      scheduler.reachedOrWake(idleUntil) &&
      spouts.every((spout) => spout.hadNothingAt(idleUntil) && spout.sourceWasQuietFor(untilIdleMs));
    // If the host itself was paused, a spout's emits may be waiting unread in its pipe. The second check comes after
    // the host has read them.
    this.confirmIdleAt = seemsIdle ? Math.min(this.confirmIdleAt, clock.now() + CONFIRM_IDLE_MS) : Infinity;
    return scheduler.reachedOrWake(this.confirmIdleAt);
  }

  supplyFor(bolt: string): Supply {
    const { parts, settling } = this.run;
    if (this.run.isStopping()) return "stopped";
    if (settling.isFed(bolt)) return "live";
    const spouts = this.tasks
      .spoutsFeeding(bolt)
      .filter((task) => !task.isExhausted && !this.order.mustWait(task.spout));
    if (spouts.length === 0) return "ended";
    const isBlocked = (task: SpoutWorker) => task.isCapped || this.order.isHeld(task);
    if (spouts.some(({ source }) => parts.gate.waitsForRetry(source))) return "awaited";
    if (spouts.every(isBlocked)) return "capped";
    const hasClients = spouts.some(({ spout }) => spout.capabilities.input === "requests");
    return hasClients || this.untilIdleMs !== undefined ? "awaited" : "live";
  }

  private demandForAll(): Demand {
    const { cycleEntries } = this.tasks;
    const { settling, tieCutter, parts } = this.run;
    const overfull = cycleEntries.find(({ inbox }) => inbox.bytes > CYCLE_BYTES);
    if (overfull) {
      this.run.fail(
        `the cycle through ${overfull.bolt.name} makes tuples faster than it finishes them: ${CYCLE_BYTES / MIB} MiB are queued for ${overfull.label}. Make sure that each tuple leaves the cycle.`,
      );
    }
    if (this.controls.paused) return "inactive";
    const mustPause = this.controls.isHoldingSpouts || settling.drainsOutside || tieCutter.isCutting;
    if (mustPause || cycleEntries.some(({ inbox }) => inbox.room === 0)) return "none";
    for (const { isOutage } of parts.breakers.values()) if (isOutage) return "slowed";
    return "full";
  }
}
