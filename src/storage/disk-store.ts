import type { Log } from "../base/log.ts";
import { UserError } from "../base/user-error.ts";
import { readsFiniteFiles } from "../model/capabilities.ts";
import type { Commit, Progress, RunStore } from "../model/run-store.ts";
import type { Topology } from "../model/topology.ts";
import { describeShelf, type Shelf } from "./archive.ts";
import { CARRIED_SLOT, CarriedEntries } from "./carried-roots.ts";
import type { CheckpointTables, Manifest } from "./checkpoint-tables.ts";
import type { DeadLetters, StoredLetter } from "./dead-letters.ts";
import { type Plan, planFor, repeatedSources, shapeOf, whyNoFit } from "./resume-plan.ts";
import { storedRootsOf } from "./root-records.ts";
import { Store } from "./store.ts";
import { type Tables, tablesOf } from "./tables.ts";

const FRESH: Plan = { action: "start-over", reason: "--fresh was given" };

export interface StartOptions {
  /** If true, the run starts over, and sets the last checkpoint aside if there is one. */
  readonly fresh: boolean;
  /**
   * True if the run only replays dead letters. Such a run updates the checkpoint that it resumes, but never begins a
   * new checkpoint.
   */
  readonly replayOnly: boolean;
  readonly log: Log;
}

/** A run's storage. It opens the store only when there is something to read or write, since loading LMDB takes a while. */
export class DiskStore implements RunStore {
  resumed: RunStore["resumed"];
  keepsCheckpoints = true;
  firstLetterId: number | undefined;
  private readonly topology: Topology;
  private readonly stateDir: string;
  private readonly carried = new CarriedEntries();
  private opening: Promise<Tables> | undefined;
  private tables: Tables | undefined;
  /** The lowest id that a dead letter can have if it came from one of the earlier runs that this run continues. */
  private firstEarlierLetterId: number | undefined;
  private manifest: Manifest | undefined;

  constructor(topology: Topology, stateDir: string) {
    this.topology = topology;
    this.stateDir = stateDir;
  }

  get disposable(): boolean {
    return this.manifest === undefined && readsFiniteFiles(this.topology.spouts) && !this.topology.incremental;
  }

  get resumable(): boolean {
    return this.manifest !== undefined && this.wouldResume(this.manifest.progress);
  }

  /**
   * Prepares the store for this run: resumes the last checkpoint or starts over, sets aside the dead letters that must
   * not be replayed, and logs what it did.
   */
  async start({ fresh, replayOnly, log }: StartOptions): Promise<void> {
    this.keepsCheckpoints = !replayOnly;
    if (!Store.exists(this.stateDir)) return;
    const { checkpoints, archive } = await this.open();
    const last = checkpoints.current();
    const plan = last && (fresh ? FRESH : planFor(this.topology, last.progress, last.shape));
    if (last && plan && plan.action !== "start-over") {
      const when = this.resume(checkpoints, last, plan);
      log("info", "polybolt", `resuming from the checkpoint of ${when}${replayOnly ? "" : "; --fresh starts over"}`);
    }
    if (replayOnly) return;

    // The components in `repeated` will emit their roots again in this run. Their dead letters are set aside, because
    // replaying those letters too would count the same input twice.
    const repeated = repeatedSources(this.topology, this.resumed?.progress);
    const isRepeated = ({ source }: StoredLetter) => repeated.has(source);
    let shelf: Shelf | undefined;
    if (plan?.action === "start-over") {
      log("info", "polybolt", `starting over, because ${plan.reason}`);
      shelf = archive.startOver(plan.reason, isRepeated);
    } else if (repeated.size > 0) shelf = archive.shelve("a later run began its input anew", isRepeated);
    logShelf(log, shelf);
  }

  wouldResume(progress: Progress): boolean {
    return (
      this.keepsCheckpoints && progress.stateful.length > 0 && planFor(this.topology, progress).action !== "start-over"
    );
  }

  entries(slot: string): Iterable<readonly [string, string]> {
    return (this.manifest && this.tables?.checkpoints.entries(this.manifest, slot)) ?? [];
  }

  entry(slot: string, key: string): string | undefined {
    return this.manifest && this.tables?.checkpoints.entry(this.manifest, slot, key);
  }

  commit(commit: Commit, done: (error?: string) => void): void {
    const what = commit.checkpoint ? "a checkpoint" : "a dead letter";
    this.open()
      .then((tables) => this.write(tables, commit))
      .then(
        () => done(),
        (error: Error) => done(`could not keep ${what}: ${error.message}`),
      );
  }

  async deadLetters(): Promise<DeadLetters> {
    return (await this.open()).letters;
  }

  countEarlierLetters(): number {
    const end = this.firstLetterId ?? Number.MAX_SAFE_INTEGER;
    return this.tables?.letters.countBetween(this.firstEarlierLetterId ?? end, end) ?? 0;
  }

  /**
   * Removes the checkpoint of a completed run, so that the next run starts over. An incremental topology keeps its
   * checkpoint. If this run resumed the checkpoint, it is set aside instead of deleted, because it may hold state that
   * the input can no longer rebuild.
   */
  retireCheckpoint(log: Log): void {
    const { manifest, tables } = this;
    if (!manifest || !tables || this.topology.incremental) return;
    this.manifest = undefined;
    // `completed` is cleared so that a run can resume from this checkpoint if the user restores it from the archive.
    const restorable = { ...manifest, progress: { ...manifest.progress, completed: false } };
    if (!this.resumed) tables.checkpoints.remove(manifest);
    else logShelf(log, tables.archive.keep(restorable, "the run that resumed it has completed"));
  }

  async close(): Promise<void> {
    const opened = await this.opening?.catch(() => undefined);
    await opened?.store.close();
  }

  /**
   * Makes this run continue from the checkpoint `last`, or throws if it cannot. Returns the checkpoint's time as text.
   */
  private resume(checkpoints: CheckpointTables, last: Manifest, plan: Plan): string {
    const when = new Date(last.time).toISOString();
    const carried = this.carried.read(checkpoints.entries(last, CARRIED_SLOT));
    const obstacle =
      whyNoFit(this.topology, { ...last, carried }) ?? (plan.action === "refuse" ? plan.reason : undefined);
    if (obstacle) {
      throw new UserError(
        `cannot resume ${this.topology.name} from its checkpoint of ${when}: ${obstacle}. To start over instead, which sets the checkpoint aside, run with --fresh.`,
      );
    }
    this.manifest = last;
    this.keepsCheckpoints = true;
    this.firstEarlierLetterId = last.firstLetterId ?? 1;
    this.resumed = { progress: last.progress, carried: carried.map(storedRootsOf) };
    return when;
  }

  private write({ store, letters, checkpoints }: Tables, { newLetters, spentLetters, checkpoint }: Commit): void {
    store.write(() => {
      letters.remove(spentLetters);
      const firstId = newLetters.length > 0 ? letters.add(newLetters) : undefined;
      this.firstLetterId ??= firstId;
      if (!checkpoint) return;
      const { changes, carried } = checkpoint;
      const { tasks, ...progress } = checkpoint.progress;
      const retrying = carried.reduce((sum, { rows }) => sum + rows.count, 0);
      const jobBeganAt = progress.completed ? undefined : (this.firstEarlierLetterId ?? this.firstLetterId);
      this.manifest = checkpoints.put(
        this.manifest,
        { progress, shape: shapeOf(this.topology, tasks), retrying, firstLetterId: jobBeganAt ?? letters.nextId() },
        new Map([...changes, [CARRIED_SLOT, this.carried.changesFor(carried)]]),
      );
    });
  }

  private open(): Promise<Tables> {
    this.opening ??= Store.open(this.stateDir).then((store) => {
      this.tables = tablesOf(store);
      return this.tables;
    });
    return this.opening;
  }
}

function logShelf(log: Log, shelf: Shelf | undefined): void {
  if (shelf) log("info", "polybolt", `${describeShelf(shelf)}; see \`polybolt state\``);
}
