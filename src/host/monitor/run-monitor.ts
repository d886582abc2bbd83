import { UserError } from "../../base/user-error.ts";
import type { Done } from "../../engine/run/controls.ts";
import type { Engine } from "../../engine/run/engine.ts";
import type { Trace } from "../../engine/tracking/tracer.ts";
import type { Topology } from "../../model/topology.ts";
import type { DeadLetters, StoredLetter } from "../../storage/dead-letters.ts";
import { componentNamed, streamNamed } from "../../topology/lookup.ts";
import { type ReplayResult, replayLetters } from "../replay.ts";
import { DEFAULT_TAP_RATE, TRACE_WAIT_MS } from "./defaults.ts";
import { type Description, describe } from "./description.ts";
import { bottleneckOf, componentFigures, type Figures } from "./figures.ts";
import { Meter, type Reading } from "./meter.ts";
import type { LogEntry } from "./recent-log.ts";
import type { Recorder } from "./recorder.ts";
import { type HistoryPoint, Sampler } from "./sampler.ts";
import { HIGHEST_TAP_RATE, type OpenTap, SamplingTap, type TapReader, type TapRequest } from "./tap.ts";
import { type Held, type TraceQuery, type TraceTree, traceTree } from "./trace.ts";

const LONGEST_TRACE_WAIT_MS = 3_600_000;
const MOST_SUBSCRIPTIONS = 32;
const LETTERS_LISTED = 100;

export interface ObservedRun {
  readonly topology: Topology;
  readonly engine: Engine;
  readonly recorder: Recorder;
  /** When the run started, on the clock of `performance.now`. */
  readonly startedAt: number;
  /** Resolves when the engine has ended. */
  readonly ended: Promise<unknown>;
  /** Whether the run only finishes the tuples in flight, because it was told to stop or its input has ended. */
  isDraining(): boolean;
  deadLetters(): Promise<DeadLetters>;
  /** Whether the store on disk exists. It is created when this run, or an earlier one, first has something to store. */
  hasStore(): boolean;
}

export interface LetterPage {
  readonly total: number;
  readonly letters: readonly Omit<StoredLetter, "raw">[];
}

/** The last figures and the dead letters of a run, which can still be shown after the run has ended. */
export interface FinalReport {
  readonly figures: Figures;
  /** The oldest dead letters. Null if the store could not be read. */
  readonly letters: LetterPage | null;
}

/**
 * Reads and controls one run, for the dashboard, the control socket and Prometheus. Results are plain JSON. A refused
 * request throws a `UserError`.
 */
export class RunMonitor {
  /** Resolves when the run is over. All taps, traces and subscriptions are closed at that point. */
  readonly ended: Promise<void>;
  /** True once `stop` has been called. */
  stopAsked = false;
  private readonly run: ObservedRun;
  private readonly meter: Meter;
  private readonly sampler: Sampler;
  private described: Description | undefined;
  /** For each open tap and trace, the function that closes it. */
  private readonly subscriptions = new Set<() => void>();

  constructor(run: ObservedRun) {
    this.run = run;
    this.meter = new Meter(run.engine.controls, run.recorder, () => this.countLetters());
    this.sampler = new Sampler(this.meter, (now, before, oldest) => this.figuresOf(now, before, oldest));
    this.ended = run.ended.then(() => {
      this.sampler.close();
      for (const close of this.subscriptions) close();
    });
  }

  get description(): Description {
    this.described ??= describe(this.run.topology);
    return this.described;
  }

  /** Returns the current figures. If nothing is watching the run yet, measuring them takes half a second. */
  async figures(): Promise<Figures> {
    this.requireRunning();
    const { latest } = this.sampler;
    if (latest) return { ...latest, status: this.status };
    return new Promise((resolve, reject) => {
      const close = this.subscribe(
        () =>
          this.watch((figures) => {
            resolve(figures);
            close();
          }),
        () => reject(new UserError("the run has ended", 1)),
      );
    });
  }

  /**
   * Resolves to the last figures and the dead letters when the run has ended. Call it before the run ends, because the
   * host closes its store soon after the end.
   */
  async finalReport(): Promise<FinalReport> {
    await this.run.ended;
    const letters = await this.readLetters(0).catch(() => null);
    return { figures: { ...(await this.sampler.finalFigures()), dead_letters: letters?.total ?? 0 }, letters };
  }

  /** Calls the listener with new figures once a second. Returns a function that unsubscribes it. */
  watch(listener: (figures: Figures) => void): () => void {
    return this.status === "ended" ? () => {} : this.sampler.listen(listener);
  }

  /**
   * Returns the last five minutes of figures, oldest first. It covers only the times at which `watch` had a listener.
   */
  history(): readonly HistoryPoint[] {
    return this.sampler.history;
  }

  /** Returns the totals since the start, for a reader that computes its own rates. */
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

  /** Gives the reader a random sample of a stream's tuples, once a second. The reader must be quick, and must not throw. */
  tap({ component, stream: wanted, rate = DEFAULT_TAP_RATE }: TapRequest, reader: TapReader): OpenTap {
    const { stream, fields } = streamNamed(componentNamed(this.run.topology, component), wanted);
    if (!(rate >= 1 && rate <= HIGHEST_TAP_RATE))
      throw new UserError(`a tap shows from 1 to ${HIGHEST_TAP_RATE} tuples a second`);
    let sampling: SamplingTap;
    const close = this.subscribe(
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

  /**
   * Follows the next root that matches the query. Returns its tree when the tree has ended or the wait is over, or null
   * if no such root was emitted.
   */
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
      const close = this.subscribe(
        () => engine.controls.trace({ from, match, onChange }),
        () => {
          clearTimeout(timer);
          const labels = new Map(engine.tasks.all.map(({ taskId, label }) => [taskId, label]));
          resolve(found ? traceTree(found.trace, performance.now() - found.at, labels) : null);
        },
      );
      const timer = setTimeout(close, waitMs);
      signal?.addEventListener("abort", close);
    });
  }

  /** Returns the oldest tuple that each bolt task has not acked or failed yet. The longest held comes first. */
  held(): Held[] {
    return this.run.engine.controls.held().map(({ label, heldMs, root }) => ({
      label,
      held_ms: heldMs,
      root: root ? { component: root.origin.component, stream: root.origin.stream, values: root.values } : null,
    }));
  }

  /** Returns the oldest 100 dead letters whose ids are above `after`. */
  async deadLetters(after = 0): Promise<LetterPage> {
    this.requireRunning();
    return this.readLetters(after);
  }

  /** Replays these dead letters, or all of them if the list is empty. Resolves when each has succeeded or failed again. */
  async replayDeadLetters(ids: readonly number[]): Promise<ReplayResult> {
    const { engine, topology } = this.run;
    const replayed = replayLetters(engine, topology, await this.letters(), ids);
    const result = await Promise.race([replayed, this.ended]);
    if (!result) throw new UserError("the run ended before the replay had", 1);
    return result;
  }

  /** Drops these dead letters, or all of them if the list is empty. Returns how many were dropped. */
  async dropDeadLetters(ids: readonly number[]): Promise<number> {
    const store = await this.letters();
    const dropped = Array.from(store.select(ids), ({ id }) => id);
    store.remove(dropped);
    return dropped.length;
  }

  /** Stops asking the spouts for tuples. Tuples in flight are still processed. */
  pause(): void {
    this.setPaused(true);
  }

  resume(): void {
    this.setPaused(false);
  }

  /** Stops the spouts, and ends the run when the tuples in flight have been processed. */
  stop(): void {
    this.run.recorder.log("info", "polybolt", "asked to stop; draining");
    this.stopAsked = true;
    this.run.engine.stop();
  }

  scale(component: string, tasks: number): Promise<void> {
    return awaitChange((done) => this.run.engine.controls.scale(component, tasks, done));
  }

  reload(component: string): Promise<void> {
    return awaitChange((done) => this.run.engine.controls.reload(component, done));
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

  /**
   * Returns the oldest dead letters whose ids are above `after`, and the total number of dead letters. If the run has
   * no store, it returns none and does not create a store.
   */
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
    // If the store cannot be read, the run itself fails and reports the cause, so the error is ignored here.
    return this.run.hasStore()
      ? this.letters()
          .then(({ count }) => count)
          .catch(() => 0)
      : 0;
  }

  private requireRunning(): void {
    if (this.status === "ended") throw new UserError("the run has ended", 1);
  }

  /**
   * Opens a tap or a trace by calling `begin`, which returns the function that ends it. It stays open until the
   * function that `subscribe` returns is called, or the run ends.
   */
  private subscribe(begin: () => () => void, onClose?: () => void): () => void {
    this.requireRunning();
    if (this.subscriptions.size >= MOST_SUBSCRIPTIONS)
      throw new UserError(`${MOST_SUBSCRIPTIONS} taps and traces are open already; close one first`, 1);
    const end = begin();
    const close = () => {
      if (!this.subscriptions.delete(close)) return;
      end();
      onClose?.();
    };
    this.subscriptions.add(close);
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

function awaitChange(begin: (done: Done) => void): Promise<void> {
  return new Promise((resolve, reject) => begin((error) => (error ? reject(error) : resolve())));
}
