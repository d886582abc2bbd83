import { type Anchor, IdRange, type InputId, type Outbox, type Route } from "../outbox.ts";
import type { Dialect } from "../values/snapshot.ts";
import type { Codec } from "./codecs.ts";
import { addToRanges, toRanges } from "./id-ranges.ts";

/** The outbox sends its emits when they reach either of these two limits. */
const MAX_TUPLES = 2048;
const MAX_BYTES = 1 << 20;
const PROGRESS_MS = 100;

export type Replay = "host" | "spout" | "none";

/**
 * Gives the outbox access to a spout's state. The state is sent together with the emits, so that the position which the
 * host saves matches the tuples that the host has received.
 */
export interface SpoutState {
  /** Returns true if the state reflects exactly the tuples emitted so far. */
  agrees(): boolean;
  /** Returns the `state` messages that must be sent after the emits. */
  changes(hasEmits: boolean): object[];
}

/** Holds the tuples of one stream that will go in one `emit` message. */
class EmitBuffer {
  readonly route: Route;
  readonly replay: Replay | undefined;
  /** The id of the first tuple, or 0 if the tuples have no ids. */
  readonly firstId: number;
  readonly values: unknown[] = [];
  readonly anchors: Anchor[] = [];
  readonly counts: number[] = [];
  count = 0;

  constructor(route: Route, replay: Replay | undefined, firstId: number) {
    this.route = route;
    this.replay = replay;
    this.firstId = firstId;
  }

  takes(route: Route, replay: Replay | undefined, id: number): boolean {
    if (route !== this.route && (route.task !== this.route.task || route.width !== this.route.width)) return false;
    if (route.needTaskIds || replay !== this.replay) return false;
    return id === (this.firstId === 0 ? 0 : this.firstId + this.count);
  }

  toMessage(): object {
    const { stream, task, needTaskIds } = this.route;
    return {
      command: "emit",
      stream,
      ...(task !== undefined && { task }),
      ...(needTaskIds && { need_task_ids: true }),
      ...(this.replay ? { replay: this.replay } : { anchors: this.anchors.map(wireAnchor), counts: this.counts }),
      ...(this.firstId > 0 && { id: this.firstId }),
      count: this.count,
      values: this.values,
    };
  }
}

/** Gathers emits, acks and fails, and sends them in as few frames as it can. */
export class BatchOutbox implements Outbox {
  readonly dialect: Dialect;
  readonly #codec: Codec;
  readonly #write: (bytes: Uint8Array) => void;
  #buffers: EmitBuffer[] = [];
  readonly #latestOfStream = new Map<string, EmitBuffer>();
  #latest: EmitBuffer | undefined;
  #tuples = 0;
  #bytes = 0;
  #acks: number[] = [];
  #fails: object[] = [];
  #flushedAt = 0;
  #waiting = false;
  #spoutState: SpoutState | undefined;
  /**
   * True when the emits have reached `MAX_TUPLES` or `MAX_BYTES` but cannot be sent yet, because they must go with the
   * spout's state.
   */
  #isDue = false;

  constructor(codec: Codec, write: (bytes: Uint8Array) => void) {
    this.#write = write;
    this.dialect = codec.dialect;
    this.#codec = codec;
  }

  send(message: object): void {
    this.#write(this.#codec.encode(message));
    // The message `waiting` pauses the host's liveness timeout, and any other message starts it again. So a waiting
    // spout has to repeat `waiting`.
    if (this.#waiting) this.#write(this.#codec.encode({ command: "waiting" }));
  }

  setWaiting(waiting: boolean): void {
    if (waiting && !this.#waiting) this.flush({ command: "waiting" });
    this.#waiting = waiting;
  }

  /** From now on, emits are sent only together with this state. */
  sendWithState(state: SpoutState): void {
    this.#spoutState = state;
  }

  flushIfDue(): void {
    if (this.#isDue) this.flush();
  }

  /** Sends everything that was gathered, and then the message `last`. */
  flush(last?: object): void {
    if (this.#spoutState?.agrees() === false) {
      if (last) this.send(last);
      return;
    }
    const buffers = this.#buffers;
    const messages = [...buffers.map((buffer) => buffer.toMessage()), ...this.#fails];
    if (this.#acks.length > 0) messages.push({ command: "ack", ids: this.#acks });
    messages.push(...(this.#spoutState?.changes(buffers.length > 0) ?? []));
    if (last) messages.push(last);
    if (messages.length === 0) return;
    this.#buffers = [];
    this.#closeBuffers();
    this.#isDue = false;
    this.#acks = [];
    this.#fails = [];
    for (const message of messages) this.send(message);
    // Clear the arrays. V8 soon moves them to its old generation, where even an unreachable array keeps its values in
    // memory until the next full collection.
    for (const buffer of buffers) buffer.values.fill(0);
    this.#flushedAt = Date.now();
  }

  /**
   * If nothing was sent for `PROGRESS_MS`, sends the gathered output, or a `progress` message if there is none. Call
   * this after each tuple, so that the host can tell a slow batch from a hung one.
   */
  showProgress(): void {
    // `Date.now` is the cheapest clock to read. `Math.abs` is needed because that clock can be set back.
    if (Math.abs(Date.now() - this.#flushedAt) < PROGRESS_MS) return;
    const gathered = this.#buffers.length + this.#acks.length + this.#fails.length;
    this.flush(gathered > 0 ? undefined : { command: "progress" });
  }

  boltEmit(route: Route, values: readonly unknown[], start: number, anchor: Anchor): void {
    const buffer = this.#bufferFor(route, undefined, 0);
    const runs = buffer.anchors.length;
    if (runs > 0 && buffer.anchors[runs - 1] === anchor) {
      buffer.counts[runs - 1]++;
    } else {
      buffer.anchors.push(anchor);
      buffer.counts.push(1);
      if (Array.isArray(anchor)) this.#bytes += sizeOf(anchor);
    }
    this.#append(buffer, values, start);
  }

  /** Adds a spout's tuple. An `id` of 0 means that the tuple has no id. */
  spoutEmit(route: Route, values: readonly unknown[], replay: Replay, id: number): void {
    this.#append(this.#bufferFor(route, replay, id), values, 0);
  }

  ack(first: InputId, count: number): void {
    addToRanges(this.#acks, first as number, count);
  }

  fail(ids: readonly InputId[], error: string | undefined): void {
    this.#fails.push({ command: "fail", ids: toRanges(ids), ...(error !== undefined && { error }) });
  }

  #bufferFor(route: Route, replay: Replay | undefined, id: number): EmitBuffer {
    let buffer = this.#latest?.route === route ? this.#latest : this.#latestOfStream.get(route.stream);
    if (!buffer?.takes(route, replay, id)) {
      buffer = new EmitBuffer(route, replay, id);
      this.#buffers.push(buffer);
      this.#latestOfStream.set(route.stream, buffer);
    }
    this.#latest = buffer;
    return buffer;
  }

  #append(buffer: EmitBuffer, values: readonly unknown[], start: number): void {
    for (let i = start, end = start + buffer.route.width; i < end; i++) {
      const value = values[i];
      buffer.values.push(value);
      this.#bytes += typeof value === "string" ? value.length : sizeOf(value);
    }
    buffer.count++;
    if (++this.#tuples < MAX_TUPLES && this.#bytes < MAX_BYTES) return;
    this.#closeBuffers();
    if (this.#spoutState) this.#isDue = true;
    else this.flush();
  }

  /** Makes later tuples go into new buffers, and so into other frames. */
  #closeBuffers(): void {
    this.#latestOfStream.clear();
    this.#latest = undefined;
    this.#tuples = 0;
    this.#bytes = 0;
  }
}

function wireAnchor(anchor: Anchor): Anchor {
  if (anchor instanceof IdRange) return [anchor.first, anchor.count];
  return Array.isArray(anchor) ? toRanges(anchor) : anchor;
}

/** Estimates how many bytes a value takes in a frame. */
function sizeOf(value: unknown): number {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length + 1;
  if (typeof value !== "object" || value === null) return 8;
  let size = 1;
  if (Array.isArray(value) || value instanceof Map) for (const item of value) size += sizeOf(item);
  else for (const key in value) size += key.length + sizeOf((value as Record<string, unknown>)[key]);
  return size;
}
