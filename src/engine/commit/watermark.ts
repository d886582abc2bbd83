// Decides when a bolt's watermark moves, and to which time. run/time-sources.ts supplies the status of the bolt's
// inputs, and tasks/event-time.ts reports the times that its tasks have seen. docs/event-time.md states the rules for
// users.
import { Deque } from "../../base/deque.ts";
import type { SavedEventTime } from "../../model/run-store.ts";
import type { EventTimeTraits, Origin } from "../../model/task.ts";
import type { Bolt } from "../../model/topology.ts";

/** One stream that a bolt reads. Each task of a spout is an input of its own, because each reads at its own speed. */
export interface TimeInput {
  readonly component: string;
  readonly stream: string;
  /** For a spout: the task's id, and its index among the spout's tasks. */
  readonly task?: { readonly id: number; readonly index: number };
  /** Nothing more can come from it. */
  hasEnded(): boolean;
  /**
   * Whether the host has stopped asking the spouts behind this input for tuples. The input's silence then does not
   * count as idle time.
   */
  isHeldBack(): boolean;
}

/** What keeps a watermark from rising. */
export interface Obstacle {
  readonly component: string;
  /** The rest of a sentence that starts with the component's name. */
  readonly reason: string;
}

/** What a watermark needs to know about the rest of the topology. */
export interface TimeSources {
  readonly inputs: readonly TimeInput[];
  traits(): EventTimeTraits | undefined;
  /** The watermarks of the bolts that feed this one. */
  upstream(): readonly Watermark[];
  /**
   * Returns the unread input that keeps the watermark from moving at all, if there is one. Any tuple that is still to
   * be read from it could be late.
   */
  unreadInput(): Obstacle | undefined;
  /**
   * Returns the spout, if any, whose unread records may be older than the times seen so far, and the serial number of
   * its first root since it fell behind.
   */
  backlog(): { readonly component: string; readonly serial: number } | undefined;
  /** The time on the wall clock, in seconds. */
  wallTime(): number;
}

export interface WatermarkSnapshot {
  /** In seconds since 1970. It is null until the bolt has been sent one. */
  readonly watermark: number | null;
  /** The highest event time that the bolt has seen, less its lateness. It is null until it has seen one. */
  readonly highest: number | null;
  /** What keeps the watermark below `highest`. */
  readonly heldBackBy: Obstacle | null;
  /** How many tuples of this run were late. */
  readonly late: number;
}

interface InputProgress extends TimeInput {
  readonly name: string;
  /**
   * The highest time from this input, less the bolt's lateness. `saved` covers the saved epochs, and `seen` also covers
   * the present epoch.
   */
  saved: number;
  seen: number;
  silentMs: number;
}

/**
 * One bolt's watermark. Each input that is not idle has a highest event time so far, and the watermark follows the
 * lowest of those. It moves only during checkpoints. It moves to a time only when no root can still arrive that was
 * emitted before the bolt saw that time.
 */
export class Watermark {
  readonly bolt: string;
  /** The time that the bolt's tasks have been sent in saved epochs. */
  time = -Infinity;
  /** A user has set the watermark back, and no checkpoint has been taken since. */
  isReset = false;
  private readonly settings: Bolt;
  private readonly sources: TimeSources;
  private readonly inputs: InputProgress[];
  /**
   * Times that the watermark will move to. Each waits until no root with a serial number below its `serial` can still
   * arrive.
   */
  private readonly candidates = new Deque<{ readonly serial: number; readonly time: number }>();
  private highestCandidate = -Infinity;
  private released = -Infinity;
  private sent = -Infinity;
  /**
   * No later result of the bolt belongs to a window that starts before the time `output`. `reportedOutput` is the value
   * that the tasks have reported in the present epoch, and replaces `output` when the epoch is saved.
   */
  private output = -Infinity;
  private reportedOutput: number | undefined;
  private late = 0;
  private lateInEpoch = 0;
  private steppedAt: number | undefined;

  constructor(bolt: Bolt, sources: TimeSources, resumed: SavedEventTime | undefined) {
    const seen = new Map(resumed?.seen);
    this.bolt = bolt.name;
    this.settings = bolt;
    this.sources = sources;
    this.inputs = sources.inputs.map((input) => {
      const name = `${input.component}/${input.task?.index ?? ""}/${input.stream}`;
      const time = seen.get(name) ?? -Infinity;
      return { ...input, name, saved: time, seen: time, silentMs: 0 };
    });
    if (!resumed) return;
    this.highestCandidate = this.released = this.sent = this.time = resumed.watermark;
    this.output = resumed.output ?? -Infinity;
    this.isReset = resumed.isReset ?? false;
  }

  /** Whether the bolt has reported any event time. */
  get hasTimes(): boolean {
    return this.inputs.some(({ seen }) => seen > -Infinity);
  }

  get isInUse(): boolean {
    return this.hasTimes || this.sources.traits() !== undefined;
  }

  get hasWindows(): boolean {
    return this.sources.traits()?.windows ?? false;
  }

  /**
   * The watermark to send just before `finish`: the highest event time that the bolt has seen. It is undefined if the
   * bolt has seen none, or has not reported its lateness.
   */
  get finalTime(): number | undefined {
    const traits = this.sources.traits();
    return traits && this.highestSeen > -Infinity ? this.highestSeen + traits.lateness : undefined;
  }

  toStored(): SavedEventTime | undefined {
    // While a spout has older records unread, the watermark must not move to the times seen. A resumed run would not
    // know that, so the stored times are capped at the present watermark.
    const limit = this.sources.backlog() ? this.time : Infinity;
    const seen = this.inputs
      .map(({ name, saved }) => [name, Math.min(saved, limit)] as const)
      .filter(([, time]) => time > -Infinity);
    const { bolt, time: watermark, output, isReset } = this;
    if (seen.length === 0 && watermark === -Infinity) return undefined;
    return { bolt, watermark, seen, ...(output > -Infinity && { output }), ...(isReset && { isReset }) };
  }

  snapshot(): WatermarkSnapshot {
    const known = (time: number) => (time > -Infinity ? time : null);
    const { time, highestSeen, late } = this;
    return {
      watermark: known(time),
      highest: known(highestSeen),
      heldBackBy: (time < highestSeen && this.obstacle()) || null,
      late,
    };
  }

  /** Measures for how long each input has been silent. Time during which the gate is closed does not count. */
  step(now: number, isGateClosed: boolean): void {
    const elapsed = now - (this.steppedAt ?? now);
    this.steppedAt = now;
    if (isGateClosed || !this.hasTimes) return;
    for (const input of this.inputs) if (!input.isHeldBack()) input.silentMs += elapsed;
  }

  /** Records the event time that a task has reported, as `Answer.eventTime`, for a batch from `origin`. */
  observe(origin: Origin, time: number): void {
    const input = this.inputs.find(
      ({ component, stream, task }) =>
        component === origin.component && stream === origin.stream && (!task || task.id === origin.task),
    ) as InputProgress;
    input.seen = Math.max(input.seen, time);
    input.silentMs = 0;
  }

  observeOutput(time: number): void {
    this.reportedOutput = Math.min(this.reportedOutput ?? Infinity, time);
  }

  countLate(tuples: number): void {
    this.lateInEpoch += tuples;
  }

  /**
   * Whether a checkpoint would move the watermark. `oldestRetry` returns the lowest serial number of a root that may
   * still arrive late, and is called only if it is needed.
   */
  isBehind(oldestRetry: () => number): boolean {
    if (!this.hasTimes) return false;
    const next = this.candidates.at(0);
    if (this.released > this.time || this.target() > this.highestCandidate) return true;
    return next !== undefined && next.serial <= this.oldestUnsafeSerial(oldestRetry());
  }

  /** Returns the watermark to send, if it moves. `oldestRetry` is the lowest serial of a root that may still arrive late. */
  advance(nextSerial: number, oldestRetry: number): number | undefined {
    const time = this.target();
    if (time > this.highestCandidate) {
      this.highestCandidate = time;
      this.candidates.push({ serial: nextSerial, time });
    }
    const oldest = this.oldestUnsafeSerial(oldestRetry);
    for (let next = this.candidates.at(0); next && next.serial <= oldest; next = this.candidates.at(0)) {
      this.released = next.time;
      this.candidates.shift();
    }
    if (this.released <= this.time) return undefined;
    this.sent = this.released;
    return this.sent;
  }

  save(): void {
    this.time = this.sent;
    this.output = this.reportedOutput ?? this.output;
    this.late += this.lateInEpoch;
    this.isReset = false;
    for (const input of this.inputs) input.saved = input.seen;
    this.beginEpoch();
  }

  rollBack(): void {
    this.sent = this.time;
    for (const input of this.inputs) input.seen = input.saved;
    this.beginEpoch();
  }

  private beginEpoch(): void {
    this.reportedOutput = undefined;
    this.lateInEpoch = 0;
  }

  private get highestSeen(): number {
    return this.inputs.reduce((most, { saved }) => Math.max(most, saved), -Infinity);
  }

  private oldestUnsafeSerial(oldestRetry: number): number {
    return Math.min(oldestRetry, this.sources.backlog()?.serial ?? Infinity);
  }

  /** Where the watermark should go, by the times that have been seen. */
  private target(): number {
    if (this.highestSeen === -Infinity || this.sources.unreadInput()) return -Infinity;
    const own = this.slowestInput()?.saved ?? Math.max(this.highestSeen, this.idleTime());
    return Math.min(own, this.slowestUpstream()?.output ?? Infinity);
  }

  /**
   * Returns the time that the watermark may move to when all inputs are idle: the wall clock, less `idle_input` and the
   * bolt's lateness. It is `-Infinity` without `idle_advance`, or when all inputs have ended.
   */
  private idleTime(): number {
    const { idleAdvance, idleInputMs } = this.settings;
    if (!idleAdvance || this.inputs.every((input) => input.hasEnded())) return -Infinity;
    // Whole seconds keep an idle topology from taking more than one checkpoint a second.
    return Math.floor(this.sources.wallTime() - idleInputMs / 1000 - (this.sources.traits()?.lateness ?? 0));
  }

  /** Returns the input with the lowest saved time, among those that have neither ended nor fallen idle. */
  private slowestInput(): InputProgress | undefined {
    const live = this.inputs.filter((input) => input.silentMs < this.settings.idleInputMs && !input.hasEnded());
    return lowest(live, ({ saved }) => saved);
  }

  /**
   * Returns the watermark of the upstream bolt whose future results can have the earliest time. That bolt may still
   * give results for its open windows, and those must not be late here.
   */
  private slowestUpstream(): Watermark | undefined {
    const telling = this.sources.upstream().filter((other) => other.hasTimes && other.sources.traits());
    return lowest(telling, ({ output }) => output);
  }

  private obstacle(): Obstacle | undefined {
    const unread = this.sources.unreadInput();
    const backlog = this.sources.backlog();
    const input = this.slowestInput();
    const upstream = this.slowestUpstream();
    if (unread) return unread;
    if (backlog) return { component: backlog.component, reason: "has unread records in other files or partitions" };
    if (upstream && upstream.output < (input?.saved ?? this.highestSeen))
      return { component: upstream.bolt, reason: "may still give results for earlier windows" };
    return input && input.saved < this.highestSeen
      ? { component: input.component, reason: "has sent no later time" }
      : undefined;
  }
}

function lowest<Item>(items: readonly Item[], timeOf: (item: Item) => number): Item | undefined {
  return items.reduce<Item | undefined>(
    (least, item) => (least && timeOf(least) <= timeOf(item) ? least : item),
    undefined,
  );
}
