import type { Engine } from "../engine/engine.ts";
import type { Done } from "../engine/live/controls.ts";
import type { Trace } from "../engine/live/tracer.ts";
import { type ReplayResult, replayLetters } from "../host/replay.ts";
import type { DeadLetters, StoredLetter } from "../state/dead-letters.ts";
import type { Topology } from "../topology/topology.ts";
import { UserError } from "../user-error.ts";
import { DEFAULT_TAP_RATE, TRACE_WAIT_MS } from "./defaults.ts";
import { type Description, describe } from "./description.ts";
import { bottleneckOf, componentFigures, type Figures } from "./figures.ts";
import { componentNamed, streamNamed } from "./lookup.ts";
import { Meter, type Reading } from "./meter.ts";
import type { LogEntry } from "./recent-log.ts";
import type { Recorder } from "./recorder.ts";
import { type HistoryPoint, Sampler } from "./sampler.ts";
import { HIGHEST_TAP_RATE, type OpenTap, SamplingTap, type TapReader, type TapRequest } from "./tap.ts";
import { type Held, type TraceQuery, type TraceTree, traceTree } from "./trace.ts";

const LONGEST_TRACE_WAIT_MS = 3_600_000;
const MOST_FOLLOWERS = 32;
const LETTERS_LISTED = 100;

export interface ObservedRun {
  readonly topology: Topology;
  readonly engine: Engine;
  readonly recorder: Recorder;
  /** On the clock of `performance.now`. */
  readonly startedAt: number;
  /** Resolves when the engine has ended. */
  readonly ended: Promise<unknown>;
  /** The run was told to stop or its input has ended, so it only finishes the tuples in flight. */
  isDraining(): boolean;
  deadLetters(): Promise<DeadLetters>;
  /** False until there has been something to store. */
  hasStore(): boolean;
}

export interface LetterPage {
  readonly total: number;
  readonly letters: readonly Omit<StoredLetter, "raw">[];
}

/** What is left to show of a run that has ended. */
export interface FinalReport {
  readonly figures: Figures;
  /** The oldest dead letters. Null if the store could not be read. */
  readonly letters: LetterPage | null;
}

/** All that can be seen of one run, and done to it. Results are plain JSON, and a refusal is a `UserError`. */
export class RunMonitor {
  /** Resolves when the run is over. Taps and subscriptions end then by themselves. */
  readonly ended: Promise<void>;
  /** Someone has called `stop`. */
  stopAsked = false;
  private readonly run: ObservedRun;
  private readonly meter: Meter;
  private readonly sampler: Sampler;
  private described: Description | undefined;
  /** A function to close each open tap and trace. */
  private readonly followers = new Set<() => void>();

  constructor(run: ObservedRun) {
    this.run = run;
    this.meter = new Meter(run.engine.controls, run.recorder, () => this.countLetters());
    this.sampler = new Sampler(this.meter, (now, before, oldest) => this.figuresOf(now, before, oldest));
    this.ended = run.ended.then(() => {
      this.sampler.close();
      for (const close of this.followers) close();
    });
  }

  get description(): Description {
    this.described ??= describe(this.run.topology);
    return this.described;
  }

  /** The current figures. Unless something is watching, they take half a second to measure. */
  async figures(): Promise<Figures> {
    this.requireRunning();
    const { latest } = this.sampler;
    if (latest) return { ...latest, status: this.status };
    return new Promise((resolve, reject) => {
      const close = this.follow(
        () =>
          this.watch((figures) => {
            resolve(figures);
            close();
          }),
        () => reject(new UserError("the run has ended", 1)),
      );
    });
  }

  /** Resolves when the run has ended. Call it before then, because the host closes its store soon after the end. */
  async finalReport(): Promise<FinalReport> {
    await this.run.ended;
    const letters = await this.readLetters(0).catch(() => null);
    return { figures: { ...(await this.sampler.finalFigures()), dead_letters: letters?.total ?? 0 }, letters };
  }

  /** Gives figures once a second. Returns a function that stops that. */
  watch(listener: (figures: Figures) => void): () => void {
    return this.status === "ended" ? () => {} : this.sampler.listen(listener);
  }

  /** The last five minutes in which something was watching, oldest first. */
  history(): readonly HistoryPoint[] {
    return this.sampler.history;
  }

  /** Totals since the start, for a reader that works out its own rates. */
  totals(): Promise<Reading> {
    return this.meter.read();
  }

  get status(): Figures["status"] {
    const { phase, controls } = this.run.engine;
    if (phase !== "flowing") return phase;
    if (this.run.isDraining()) return "draining";
    return controls.paused ? "paused" : "flowing";
  }

  /** Returns the latest log entries of every level whose ids are above `after`, oldest first. */
  recentLog(after = 0): readonly LogEntry[] {
    return this.run.recorder.recentLog.entries(after);
  }

  /** Shows a stream's tuples as they are sent. The reader must be quick, and must not throw. */
  tap({ component, stream: wanted, rate = DEFAULT_TAP_RATE }: TapRequest, reader: TapReader): OpenTap {
    const { stream, fields } = streamNamed(componentNamed(this.run.topology, component), wanted);
    if (!(rate >= 1 && rate <= HIGHEST_TAP_RATE))
      throw new UserError(`a tap shows from 1 to ${HIGHEST_TAP_RATE} tuples a second`);
    let sampling: SamplingTap;
    const close = this.follow(
      () => {
        sampling = new SamplingTap(fields, rate, reader);
        return this.run.engine.controls.tap((origin, rows) => {
          if (origin.component === component && origin.stream === stream) sampling.add(rows);
        });
      },
      () => sampling.close(),
    );
    return {
      stream,
      get skipped() {
        return sampling.skipped;
      },
      close,
    };
  }

  /** The tree of the next root that fits, when it has ended or the wait is over. Null if no root came. */
  async trace(
    { from, match, waitMs = TRACE_WAIT_MS }: TraceQuery = {},
    signal?: AbortSignal,
  ): Promise<TraceTree | null> {
    const { topology, engine } = this.run;
    if (from !== undefined) componentNamed(topology, from);
    if (!(waitMs <= LONGEST_TRACE_WAIT_MS)) throw new UserError("a trace waits for an hour at most");
    return new Promise((resolve) => {
      let found: { trace: Trace; at: number } | undefined;
      const onChange = (trace: Trace) => {
        found ??= { trace, at: performance.now() };
        if (trace.open === 0) queueMicrotask(close);
        else timer.refresh();
      };
      const close = this.follow(
        () => engine.controls.trace({ from, match, onChange }),
        () => {
          clearTimeout(timer);
          const labels = new Map(engine.crew.all.map(({ taskId, label }) => [taskId, label]));
          resolve(found ? traceTree(found.trace, performance.now() - found.at, labels) : null);
        },
      );
      const timer = setTimeout(close, waitMs);
      signal?.addEventListener("abort", close);
    });
  }

  /** Each bolt task's oldest unsettled tuple, the longest held first. */
  held(): Held[] {
    return this.run.engine.controls.held().map(({ label, heldMs, root }) => ({
      label,
      held_ms: heldMs,
      root: root ? { component: root.origin.component, stream: root.origin.stream, values: root.values } : null,
    }));
  }

  /** The oldest 100 dead letters whose ids are above `after`. */
  async deadLetters(after = 0): Promise<LetterPage> {
    this.requireRunning();
    return this.readLetters(after);
  }

  /** An empty list means all. Resolves when each has reached an end. */
  async replayDeadLetters(ids: readonly number[]): Promise<ReplayResult> {
    const { engine, topology } = this.run;
    const replayed = replayLetters(engine, topology, await this.letters(), ids);
    const result = await Promise.race([replayed, this.ended]);
    if (!result) throw new UserError("the run ended before the replay had", 1);
    return result;
  }

  /** An empty list means all. Gives how many were dropped. */
  async dropDeadLetters(ids: readonly number[]): Promise<number> {
    const store = await this.letters();
    const dropped = Array.from(store.select(ids), ({ id }) => id);
    store.remove(dropped);
    return dropped.length;
  }

  /** Stops asking the spouts; what is under way goes on. */
  pause(): void {
    this.setPaused(true);
  }

  resume(): void {
    this.setPaused(false);
  }

  /** Stops the spouts and drains. */
  stop(): void {
    this.run.recorder.log("info", "polybolt", "asked to stop; draining");
    this.stopAsked = true;
    this.run.engine.stop();
  }

  scale(component: string, tasks: number): Promise<void> {
    return change((done) => this.run.engine.controls.scale(component, tasks, done));
  }

  reload(component: string): Promise<void> {
    return change((done) => this.run.engine.controls.reload(component, done));
  }

  private setPaused(paused: boolean): void {
    const { engine, recorder } = this.run;
    if (engine.controls.paused !== paused) recorder.log("info", "polybolt", paused ? "paused" : "resumed");
    engine.controls.setPaused(paused);
  }

  private async letters(): Promise<DeadLetters> {
    this.requireRunning();
    return this.run.deadLetters();
  }

  /** Looking at the dead letters does not create a store for a run that has none. */
  private async readLetters(after: number): Promise<LetterPage> {
    if (!this.run.hasStore()) return { total: 0, letters: [] };
    const store = await this.run.deadLetters();
    const letters: LetterPage["letters"][number][] = [];
    for (const { raw: _, ...letter } of store.select()) {
      if (letter.id > after && letters.push(letter) === LETTERS_LISTED) break;
    }
    return { total: store.count, letters };
  }

  private async countLetters(): Promise<number> {
    // A store that cannot be read fails the run, which says why.
    return this.run.hasStore()
      ? this.letters()
          .then(({ count }) => count)
          .catch(() => 0)
      : 0;
  }

  private requireRunning(): void {
    if (this.status === "ended") throw new UserError("the run has ended", 1);
  }

  /** Starts something that lasts until the returned function is called or the run ends. */
  private follow(begin: () => () => void, onClose?: () => void): () => void {
    this.requireRunning();
    if (this.followers.size >= MOST_FOLLOWERS)
      throw new UserError(`${MOST_FOLLOWERS} taps and traces are open already; close one first`, 1);
    const end = begin();
    const close = () => {
      if (!this.followers.delete(close)) return;
      end();
      onClose?.();
    };
    this.followers.add(close);
    return close;
  }

  private figuresOf(now: Reading, before: Reading, oldest: Reading): Figures {
    const { topology, startedAt } = this.run;
    const components = componentFigures(now, before, oldest);
    const cpu = (now.hostCpuMs - before.hostCpuMs) / Math.max(1, now.atMs - before.atMs);
    return {
      name: topology.name,
      status: this.status,
      time: Date.now(),
      seconds: (now.atMs - startedAt) / 1000,
      dead_letters: now.deadLetters,
      bottleneck: bottleneckOf(components, topology),
      host: { pid: process.pid, cpu, memory_bytes: now.hostMemoryBytes },
      components,
    };
  }
}

function change(begin: (done: Done) => void): Promise<void> {
  return new Promise((resolve, reject) => begin((error) => (error ? reject(error) : resolve())));
}
