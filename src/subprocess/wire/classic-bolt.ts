import type { Anchor, Request, TuplesRequest } from "../../model/task.ts";
import { sliceRows } from "../../values/rows.ts";
import { rowsFor } from "../../values/transcode.ts";
import { classicTraits, passClassicEmit, writeClassic } from "./classic.ts";
import type { Cancel, Driver, Link } from "./driver.ts";
import { classicFrame, encodeValues, encodeWith } from "./encode.ts";
import type { Message } from "./message.ts";
import { ERROR_HOLD_MS } from "./reports.ts";

const UNKNOWN_ID = 0;
const HEARTBEAT = { id: String(UNKNOWN_ID), comp: null, stream: "__heartbeat", task: -1, tuple: [] };

/**
 * A heartbeat that the bolt has not answered yet. It was sent after `request`, so the `sync` that answers the heartbeat
 * also shows that the bolt has finished that request.
 */
interface PendingHeartbeat {
  readonly request: Request["command"] | "start";
  error?: string;
}

/**
 * Drives a classic bolt, as Storm's ShellBolt does. The classic protocol has no answer that ends a request, so the
 * driver sends a heartbeat after each one. A bolt reads its input in order, so its answer to the heartbeat shows that
 * it has finished the request.
 */
export class ClassicBolt implements Driver {
  readonly #link: Link;
  readonly #pendingHeartbeats: PendingHeartbeat[] = [];
  /** Tuples get the ids 1, 2, 3 and so on, and ticks get -1, -2, -3, so the sign of an id tells the two apart. */
  #lastTupleId = 0;
  #lastTickId = 0;
  /**
   * Cancels the timer that runs while the driver waits to see whether a `sync` after an `error` answers a heartbeat. It
   * may not, because pystorm sends an extra `sync` between an `error` and its `fail`.
   */
  #cancelHeldSync: Cancel | undefined;
  /**
   * The traceback that applies to several consecutive fails. For example, pystorm reports one error during a tick and
   * then fails every tuple of its batch.
   */
  #sharedError: string | undefined;

  constructor(link: Link) {
    this.#link = link;
    this.#heartbeat("start");
  }

  send(request: Request): void {
    if (request.command === "tuples") this.#writeTuples(request);
    if (request.command === "tick") {
      const id = String(--this.#lastTickId);
      writeClassic(this.#link, { id, comp: "__system", stream: "__tick", task: -1, tuple: [request.seconds] });
    }
    this.#heartbeat(request.command);
  }

  receive(command: string, message: Message, followsError: boolean): boolean {
    if (command !== "fail") this.#sharedError = undefined;
    if (this.#cancelHeldSync) this.#endHold(command !== "fail");
    switch (command) {
      case "emit":
        passClassicEmit(this.#link, message, { anchors: [this.#anchor(message)] });
        return true;
      case "ack":
        this.#ack(this.#idOf(message.get("id")));
        return true;
      case "fail":
        this.#fail(this.#idOf(message.get("id")));
        return true;
      case "sync":
        this.#claimTickError();
        if (followsError) this.#cancelHeldSync = this.#link.pipe.after(ERROR_HOLD_MS, () => this.#endHold(true));
        else this.#answer();
        return true;
      default:
        return false;
    }
  }

  #heartbeat(request: PendingHeartbeat["request"]): void {
    this.#pendingHeartbeats.push({ request });
    writeClassic(this.#link, HEARTBEAT);
  }

  #writeTuples({ id, count, origin, parts }: TuplesRequest): void {
    const { codec, pipe } = this.#link;
    const { component: comp, stream, task } = origin;
    let next = id;
    for (const part of parts) {
      const rows = rowsFor(part, { codec, protocol: "classic", escape: [] });
      for (let row = 0; row < rows.count; row++) {
        const values = encodeValues(codec, [sliceRows(rows, row, row + 1)]);
        pipe.write(classicFrame(codec, encodeWith(codec, { id: String(next++), comp, stream, task }, "tuple", values)));
      }
    }
    this.#lastTupleId = id + count - 1;
  }

  #idOf(value: unknown): number {
    const id = Number(typeof value === "string" ? value : UNKNOWN_ID);
    const isOurs = Number.isInteger(id) && String(id) === value && id >= this.#lastTickId && id <= this.#lastTupleId;
    return isOurs ? id : UNKNOWN_ID;
  }

  #anchor(message: Message): Anchor {
    const anchors = message.get("anchors") ?? [];
    const given = Array.isArray(anchors) ? anchors : [anchors];
    const ids = [...new Set(given.map((anchor) => this.#idOf(anchor)))].filter((id) => id >= 0);
    if (ids.length === 1) return ids[0];
    return ids.length === 0 && given.length > 0 ? null : ids.flatMap((id) => [id, 1]);
  }

  #ack(id: number): void {
    this.#claimTickError();
    this.#link.reports.release();
    if (id >= 0) this.#link.events.ack([id, 1]);
  }

  #fail(id: number): void {
    if (id < 0) {
      this.#claimTickError();
      return;
    }
    const tick = this.#currentTick();
    const error = this.#link.reports.takeError() ?? this.#sharedError ?? tick?.error;
    if (tick) {
      tick.error = undefined;
      this.#sharedError = error;
    }
    this.#link.events.fail([id, 1], error);
  }

  #currentTick(): PendingHeartbeat | undefined {
    return this.#pendingHeartbeats[0]?.request === "tick" ? this.#pendingHeartbeats[0] : undefined;
  }

  #claimTickError(): void {
    const tick = this.#currentTick();
    if (tick) tick.error ??= this.#link.reports.takeError();
  }

  #endHold(wasAnswer: boolean): void {
    this.#cancelHeldSync?.();
    this.#cancelHeldSync = undefined;
    if (wasAnswer) this.#answer();
  }

  #answer(): void {
    const { events, reports } = this.#link;
    reports.release();
    const heartbeat = this.#pendingHeartbeats.shift();
    if (heartbeat?.request === "start") events.ready(classicTraits(this.#link));
    else if (heartbeat) events.answered(heartbeat.error === undefined ? {} : { error: heartbeat.error });
  }
}
