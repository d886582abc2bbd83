import type { Anchor, Answer, Emit, Entries, IdRanges, Request, TuplesRequest } from "../../model/task.ts";
import { type Reader, rowsFor } from "../../values/transcode.ts";
import type { Driver, Link } from "./driver.ts";
import { type EmitHeader, passEmit } from "./emits.ts";
import { batchFrame, encode, encodeValues, encodeWith } from "./encode.ts";
import { readEventTimeAnswer, readEventTimeTraits, readRejection } from "./event-time.ts";
import { ProtocolFault } from "./fault.ts";
import { MAX_FRAME_BYTES } from "./frames/framing.ts";
import type { Acceptance } from "./handshake.ts";
import { type FieldType, FLAG, INTEGER, LIST, type Message, NUMBER, TEXT } from "./message.ts";

const REPLAY: FieldType<Emit["replay"]> = {
  name: "host, spout or none",
  fits: (value) => value === "host" || value === "spout" || value === "none",
};

const RESTORE_FRAME_LENGTH = 1 << 20;

const ENTRIES: FieldType<Entries> = {
  name: "a list of keys and values in turn, all text but for a value of null",
  fits: (value): value is Entries =>
    Array.isArray(value) &&
    value.length % 2 === 0 &&
    value.every((item, at) => typeof item === "string" || (item === null && at % 2 === 1)),
};

const PROFILE: FieldType<Answer["profile"]> = {
  name: "a map of `user` and `codec` to seconds",
  fits: (value): value is Answer["profile"] => [Object(value).user, Object(value).codec].every(Number.isFinite),
};

/** The host's side of the batch protocol, which protocol/batch.md specifies. */
export class BatchDriver implements Driver {
  readonly #link: Link;
  readonly #accepted: Acceptance;
  readonly #reader: Reader;
  /**
   * Whether the host and the child agreed on the feature `event-time`. If not, the message keys of that feature are
   * neither written nor read.
   */
  readonly #hasEventTime: boolean;
  #prepared = false;
  /**
   * The number of unanswered `restore` requests. The driver sends them itself before `prepare`, so it does not pass
   * their answers to the engine.
   */
  #restoring = 0;
  #unanswered = 0;
  /**
   * True once the child has reported that it uses state. The report may come with the answer to `prepare`, which the
   * engine does not get. The driver therefore repeats the report in later answers.
   */
  #stateful = false;
  /** The highest possible count in an id range. A child cannot name more tuples than the host has sent to it. */
  #longestRange = 1;

  readonly #idRanges: FieldType<IdRanges> = {
    name: "id ranges (pairs of a first id and a count)",
    fits: (value) => this.#isIdRanges(value),
  };

  constructor(link: Link, accepted: Acceptance) {
    this.#link = link;
    this.#accepted = accepted;
    this.#reader = { codec: link.codec, protocol: "batch", escape: accepted.escape };
    this.#hasEventTime = ["state", "event-time"].every((feature) => accepted.features.includes(feature));
    if (accepted.features.includes("state")) this.#restore(link.stored?.() ?? []);
    this.#write({ command: "prepare" });
  }

  send(request: Request): void {
    this.#unanswered++;
    if (request.command === "tuples") this.#writeTuples(request);
    else if (request.command === "watermark") this.#writeWatermark(request.time, request.reset);
    else this.#write(request);
  }

  receive(command: string, message: Message): boolean {
    const { events, component } = this.#link;
    switch (command) {
      case "emit":
        this.#emit(message);
        return true;
      case "sync":
        this.#sync(message);
        return true;
      case "ack":
        events.ack(message.required("ids", this.#idRanges));
        return true;
      case "fail":
        this.#fail(message);
        return true;
      case "waiting":
        if (component.role === "spout") events.waiting();
        return true;
      case "state":
        events.state(message.optional("entries", ENTRIES), message.optional("more", FLAG));
        return true;
      case "progress":
        events.progress();
        return true;
      default:
        return false;
    }
  }

  #restore(stored: Iterable<readonly [string, string]>): void {
    let entries: string[] = [];
    let length = 0;
    const write = () => {
      this.#restoring++;
      this.#write({ command: "restore", entries });
      entries = [];
      length = 0;
    };
    for (const [key, value] of stored) {
      if (length > 0 && length + value.length > RESTORE_FRAME_LENGTH) write();
      entries.push(key, value);
      length += key.length + value.length + 1;
    }
    if (length > 0) write();
  }

  #write(message: object): void {
    const { codec, pipe } = this.#link;
    pipe.write(batchFrame(codec, [encode(codec, message)]));
  }

  #writeWatermark(time: number, reset = false): void {
    this.#write({ command: "watermark", time, ...(reset && this.#hasEventTime && { reset }) });
  }

  #writeTuples({ id, count, origin, parts, maxTime }: TuplesRequest): void {
    const { codec, pipe } = this.#link;
    const fields = { command: "tuples", id, comp: origin.component, stream: origin.stream, task: origin.task, count };
    if (maxTime !== undefined && this.#hasEventTime) Object.assign(fields, { max_time: maxTime });
    const readable = parts.map((part) => rowsFor(part, this.#reader));
    this.#longestRange = id + count;
    pipe.write(batchFrame(codec, encodeWith(codec, fields, "values", encodeValues(codec, readable))));
  }

  #fail(message: Message): void {
    const { events } = this.#link;
    const ids = message.required("ids", this.#idRanges);
    const rejection = this.#hasEventTime ? readRejection(message, ids) : undefined;
    if (rejection) events.fail(ids, undefined, rejection);
    else events.fail(ids, message.optional("error", TEXT));
  }

  #sync(message: Message): void {
    const { events, reports, codec } = this.#link;
    const error = message.optional("error", TEXT);
    const done = message.optional("done", FLAG);
    this.#stateful ||= message.optional("stateful", FLAG) ?? false;
    if (this.#prepared) {
      if (this.#unanswered === 0) return;
      this.#unanswered--;
      events.answered({
        timerIn: message.optional("timer_in", NUMBER),
        eventTime: message.optional("event_time", NUMBER),
        profile: message.optional("profile", PROFILE),
        done,
        stateful: this.#stateful || undefined,
        error,
        ...(this.#hasEventTime && readEventTimeAnswer(message)),
      });
    } else if (error === undefined && this.#restoring > 0) this.#restoring--;
    else if (error === undefined) {
      const { hooks, features } = this.#accepted;
      const eventTime = this.#hasEventTime ? readEventTimeTraits(message) : undefined;
      this.#prepared = true;
      events.ready({
        protocol: "batch",
        codec,
        hasFlush: hooks.includes("flush"),
        hasFinish: hooks.includes("finish"),
        ...(features.includes("process_many") && { hasProcessMany: true }),
        ...(features.includes("state") && { durable: true }),
        ...(eventTime && { eventTime }),
      });
    } else {
      reports.recordError(error);
      throw new ProtocolFault(
        `raised an error while it was ${this.#restoring > 0 ? "restoring its state" : "preparing"}`,
      );
    }
  }

  #emit(message: Message): void {
    const values = message.values();
    const count = message.required("count", INTEGER);
    if (count === 0 && values.length === 0) return;
    if (count < 1 || count > MAX_FRAME_BYTES || values.length % count !== 0) {
      throw message.fault(`an emit whose ${values.length} \`values\` do not make a \`count\` of ${count} tuples`);
    }
    const directTask = message.optional("task", INTEGER);
    const needTaskIds = message.optional("need_task_ids", FLAG) === true && directTask === undefined;
    if (needTaskIds && count > 1) throw message.fault("an emit of several tuples with `need_task_ids`");
    const stream = message.optional("stream", TEXT) ?? "default";
    const header: EmitHeader = Object.assign(
      this.#link.component.role === "bolt" ? this.#anchoring(message, count) : tracking(message),
      { stream, directTask, needTaskIds },
    );
    const tasks = passEmit(this.#link, header, values, count);
    if (needTaskIds) this.#write({ command: "task_ids", tasks });
  }

  #anchoring(message: Message, count: number): Pick<Emit, "anchors" | "counts"> {
    const anchors = message.required("anchors", LIST);
    if (!anchors.every(this.#isAnchor)) throw message.fault("an emit with an anchor that is no id, id ranges or null");
    const counts = message.optional("counts", LIST);
    if (counts && !counts.every(isCount)) throw message.fault("an emit whose `counts` are not all positive integers");
    const covered = counts?.reduce((sum, run) => sum + run, 0) ?? anchors.length;
    if (covered !== count || (counts && counts.length !== anchors.length)) {
      throw message.fault(`an emit whose \`anchors\` and \`counts\` do not add up to its \`count\` of ${count}`);
    }
    return { anchors, counts };
  }

  readonly #isAnchor = (value: unknown): value is Anchor => isId(value) || value === null || this.#isIdRanges(value);

  #isIdRanges(value: unknown): value is IdRanges {
    if (!Array.isArray(value)) return false;
    for (let at = 0; at < value.length; at += 2) {
      if (!isId(value[at]) || !isCount(value[at + 1]) || value[at + 1] > this.#longestRange) return false;
    }
    return true;
  }
}

function tracking(message: Message): Pick<Emit, "replay" | "id"> {
  const replay = message.optional("replay", REPLAY);
  const id = message.optional("id", INTEGER);
  if (replay === "spout" && id === undefined) throw message.fault("an emit with `replay: spout` but no `id`");
  return { replay, id };
}

/**
 * Whether a value can be a tuple's id. 0 is accepted although the host never uses it. The engine then warns about it,
 * as it does about any unknown id.
 */
function isId(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

function isCount(value: unknown): value is number {
  return isId(value) && value > 0;
}
