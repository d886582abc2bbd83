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

/** A heartbeat that is on its way, and the request that its `sync` will answer. */
interface Awaited {
  readonly request: Request["command"] | "start";
  error?: string;
}

/** Storm's ShellBolt. A bolt reads in order, so a heartbeat after each request tells when that request is over. */
export class ClassicBolt implements Driver {
  readonly #link: Link;
  readonly #awaited: Awaited[] = [];
  /** Tuples are numbered up from 1, and ticks down from -1. */
  #lastTupleId = 0;
  #lastTickId = 0;
  /** Set while a `sync` that followed an `error` is held back. pystorm sends one before each `fail`, unasked. */
  #cancelHeldSync: Cancel | undefined;
  /** The traceback for all of a run of fails, as when pystorm fails a whole batch during a tick. */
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

  #heartbeat(request: Awaited["request"]): void {
    this.#awaited.push({ request });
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

  #currentTick(): Awaited | undefined {
    return this.#awaited[0]?.request === "tick" ? this.#awaited[0] : undefined;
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
    const awaited = this.#awaited.shift();
    if (awaited?.request === "start") events.ready(classicTraits(this.#link));
    else if (awaited) events.answered(awaited.error === undefined ? {} : { error: awaited.error });
  }
}
