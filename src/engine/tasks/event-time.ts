import type { Answer, IdRanges, Origin, Rejection, Request } from "../../model/task.ts";
import type { Bolt } from "../../model/topology.ts";
import { RootGroup } from "../commit/root-group.ts";
import type { Watermark } from "../commit/watermark.ts";
import type { RootSource } from "../tracking/root-source.ts";
import { FIRST_TRY, Roots } from "../tracking/roots.ts";
import type { SentBatches } from "../tracking/sent-batches.ts";
import { explainRejection, REJECTION_HEADLINES } from "./rejections.ts";
import type { WorkerParts } from "./worker.ts";

const ONE_ATTEMPT = { ...FIRST_TRY, failures: 1 };

/** The event-time side of one bolt task: what it tells the bolt's watermark, and the tuples that it rejects. */
export class TaskEventTime {
  private readonly parts: WorkerParts;
  private readonly bolt: Bolt;
  private readonly watermark: Watermark;

  constructor(parts: WorkerParts, bolt: Bolt, watermark: Watermark) {
    this.parts = parts;
    this.bolt = bolt;
    this.watermark = watermark;
  }

  /**
   * Returns the latest event time, in seconds, that the bolt accepts from this origin, or undefined for no limit. There
   * is no limit downstream of an event-time bolt, because a window's result may carry a time in the future.
   */
  maxTimeFor({ component }: Origin): number | undefined {
    const { parts, clock } = this.parts.run;
    const isResult = parts.participants.watermarks.some(
      (other) => other.isInUse && (other.bolt === component || parts.graph.feeds(other.bolt, component)),
    );
    const { maxFutureMs } = this.bolt;
    return isResult || maxFutureMs === Infinity ? undefined : Math.ceil((clock.wallMs() + maxFutureMs) / 1000);
  }

  answered(request: Request, { eventTime, late, outputWatermark }: Answer): void {
    if (request.command === "tuples" && eventTime !== undefined) this.watermark.observe(request.origin, eventTime);
    if (late !== undefined) this.watermark.countLate(late);
    if (outputWatermark !== undefined) this.watermark.observeOutput(outputWatermark);
  }

  /** Keeps the values of rejected tuples for their dead letters. Call it before they are settled. */
  reject(ids: IdRanges, { reason, times }: Rejection, sent: SentBatches, source: RootSource): void {
    const { run, taskId } = this.parts;
    const { epoch, participants, serials, trees } = run.parts;
    const { bolt, watermark } = this;
    const watermarkTime = watermark.time;
    const failure = { reason, component: bolt.name, task: taskId, error: "" };
    const isFromLetter = (node: number) => {
      const owner = trees.ownerOf(node);
      return owner instanceof RootGroup && owner.members[0].init.isLetter === true;
    };
    for (let at = 0, offset = 0; at < ids.length; offset += ids[at + 1], at += 2) {
      for (const { origin, rows, nodes, firstId } of sent.tuplesIn(ids[at], ids[at + 1])) {
        const firstTime = offset + firstId - ids[at];
        const explain = (row: number) => explainRejection(reason, times[firstTime + row], bolt, watermarkTime);
        const route = participants.streamOf(origin).assignedRoute(bolt.name, taskId);
        const roots = new Roots({ source, route, rows, serial: serials.take(rows.count) }, ONE_ATTEMPT, 0, false);
        epoch.reject({ roots, failure, explain, fromLetters: nodes.filter(isFromLetter).length });
      }
    }
    if (reason === "late") watermark.countLate(times.length);
    const example = explainRejection(reason, times[0], bolt, watermarkTime);
    run.faults.once("warn", bolt.name, REJECTION_HEADLINES[reason], example, times.length);
  }
}
