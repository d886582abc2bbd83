import type { Steps } from "../../base/steps.ts";
import { neverRepeats } from "../../model/capabilities.ts";
import type { Checkpoint, Progress } from "../../model/run-store.ts";
import { type CarriedRange, CarriedRoots } from "./carried-roots.ts";
import type { CommitParts } from "./commit-parts.ts";
import type { GateEntry } from "./gate-entry.ts";
import type { BoltParticipant, SpoutParticipant } from "./participants.ts";

/** The part of a checkpoint that works on the store: what goes into each transaction, and when there is one at all. */
export class CheckpointWriter {
  /** A transaction is on its way to the disk. */
  isWriting = false;
  private readonly parts: CommitParts;
  private readonly entry: GateEntry;
  private readonly carried: CarriedRoots;
  /** The progress of the last checkpoint on disk, if there is one. */
  private storedProgress: Progress | undefined;
  private hasWrittenCheckpoint = false;
  private isCompleting = false;
  private hasCompleted = false;
  private keepsOutsideFinish = false;

  constructor(parts: CommitParts, entry: GateEntry) {
    const { resumed } = parts.store;
    this.parts = parts;
    this.entry = entry;
    this.storedProgress = resumed?.progress;
    this.carried = new CarriedRoots((resumed?.carried.length ?? 0) > 0);
  }

  /**
   * Whether checkpoints are written to the disk at present. Writing stops when a bolt begins `finish` (but see
   * `keepOutsideFinish`), so a run that is killed after that resumes from the last checkpoint before `finish`.
   */
  get isDurable(): boolean {
    const { store, part, participants } = this.parts;
    return (
      store.keepsCheckpoints &&
      !this.hasCompleted &&
      !(this.isCompleting && store.disposable) &&
      (part.hasState ||
        this.storedProgress !== undefined ||
        participants.spouts.some(({ hasPosition }) => hasPosition)) &&
      !participants.bolts.some(
        ({ bolt, hasBegunFinish }) => hasBegunFinish && !(this.keepsOutsideFinish && part.isOutside(bolt.name)),
      )
    );
  }

  /**
   * Whether the file sinks' lengths must be stored before the sinks write anything. A resumed run needs those lengths
   * to remove what was written after them.
   */
  get needsFirstLengths(): boolean {
    const { store, participants } = this.parts;
    const isNewJob = !this.hasWrittenCheckpoint && (!this.storedProgress || this.storedProgress.completed);
    if (!isNewJob || !this.isDurable || store.disposable) return false;
    return participants.spouts.some(({ hasEmitted }) => hasEmitted) && this.parts.rewindsFiles;
  }

  /**
   * Whether there are dead letters that can be stored now. If a resumed run would make the same dead letters again,
   * they cannot be stored until this run ends.
   */
  get hasLetters(): boolean {
    const { letters, store } = this.parts;
    return !letters.isEmpty && (this.isDurable || this.hasCompleted || !store.resumable);
  }

  /** Whether the checkpoint on disk is behind the spouts' positions, the carried roots or the sinks' lengths. */
  get isBehind(): boolean {
    if (this.parts.participants.spouts.some((spout) => spout.positions.canSave(coveredEndOf(spout)))) return true;
    return (
      this.isDurable &&
      (this.parts.saved.hasChanges ||
        this.carried.areOutdated ||
        this.parts.fileSinks.some(({ state }) => state.isDirty))
    );
  }

  /** `isCompleting`: the input has ended, and the run is going to finish. */
  setCompleting(isCompleting: boolean): void {
    this.isCompleting = isCompleting;
  }

  /**
   * Lets checkpoints go on after the bolts outside have run `finish`, if the topology is incremental. Call it when they
   * have finished. They keep nothing for the next run, so what they emitted from `finish` is ordinary input and belongs
   * in the checkpoint. Returns true if another checkpoint is needed for that.
   */
  keepOutsideFinish(): boolean {
    if (this.keepsOutsideFinish || !this.parts.topology.incremental) return false;
    this.keepsOutsideFinish = true;
    return true;
  }

  /**
   * For each spout task with a position, returns the serial number of the first root that must wait at the gate. If
   * exactly the roots before it pass, the checkpoint has to carry no roots.
   */
  barriers(): Map<SpoutParticipant["source"], number> {
    const spouts = this.parts.participants.spouts.filter(({ hasPosition }) => hasPosition);
    return new Map(spouts.map((spout) => [spout.source, spout.positions.positionAfter(coveredEndOf(spout))]));
  }

  *storeFirstLengths(): Steps {
    const progress = this.storedProgress ?? { ...this.parts.participants.progress(), worked: [], eventTime: [] };
    this.parts.recordStoredLengths(true);
    yield* this.askSinks(this.parts.fileSinks);
    const changes = new Map(this.parts.fileSinks.map(({ state }) => state.takeReported()));
    yield* this.write({ progress, changes, carried: [] }, false);
  }

  /** Stores a checkpoint. `closedAtSerial` is the serial that the next root would have had when the gate closed. */
  *store(closedAtSerial: number): Steps {
    const { participants, saved, epoch } = this.parts;
    const hasErasedLengths = this.isDurable && !(yield* this.saveLengths());
    while (this.isWriting) yield;
    // From here to the write nothing may wait: the positions, the carried roots and the dead letters must agree.
    for (const spout of participants.spouts) spout.positions.save(coveredEndOf(spout), this.isReadAgain(spout));
    epoch.confirmLetters();
    const update = this.isDurable ? this.carried.update(this.carriedRanges(closedAtSerial)) : undefined;
    const checkpoint =
      update && (update.hasChanged || saved.hasChanges)
        ? { progress: participants.progress(), changes: saved.beginCommit(), carried: update.carried }
        : undefined;
    yield* this.write(checkpoint, this.hasLetters);
    if (checkpoint) saved.endCommit();
    if (hasErasedLengths) this.parts.recordStoredLengths(false);
  }

  /**
   * Ends a run that has completed. An incremental run keeps the state from before `finish`. It deletes the sinks'
   * lengths, so that the user may move the output away, or write the next day's output to another path.
   * Dead letters that `finish` has made are stored together with the mark that no run resumes this one.
   */
  *storeCompletion(): Steps {
    const { topology, letters } = this.parts;
    const before = this.storedProgress;
    this.hasCompleted = true;
    if (!before || (!topology.incremental && letters.isEmpty)) return;
    const changes = new Map(topology.incremental ? this.parts.fileSinks.map(({ state }) => state.deletions()) : []);
    yield* this.write({ progress: { ...before, worked: [], completed: true }, changes, carried: [] }, true);
  }

  /**
   * Starts to store the waiting dead letters of a run that ends without a checkpoint to resume from. They would
   * otherwise be lost if no later run reads their input again.
   */
  storeLastLetters(): void {
    if (!this.isWriting && !this.parts.store.resumable) this.write(undefined, true).next();
  }

  /**
   * Whether the next run must read this spout's input again from the start. A spout that others wait for with `after`
   * loads a lookup table. If none of its tuples has reached the gate, that table is only in the memory of a bolt, so
   * each run must load it again.
   */
  private isReadAgain({ spout, source, positions }: SpoutParticipant): boolean {
    const { topology, gate } = this.parts;
    const isAwaited = topology.spouts.some(({ after }) => after.includes(spout.name));
    return isAwaited && !neverRepeats(spout.capabilities) && !gate.hasHadTuplesOf(source) && !positions.isSaved();
  }

  /** Asks each sink to write its file to the disk and report the file's length, and waits for all answers. */
  private *askSinks(sinks: readonly BoltParticipant[]): Steps {
    for (const sink of sinks) sink.askForChanges();
    while (sinks.some(({ owesChanges }) => owesChanges)) yield;
  }

  /** Saves the file sinks' lengths and returns true, or erases them if a resumed run must not cut the files. */
  private *saveLengths(): Steps<boolean> {
    yield* this.askSinks(this.parts.fileSinks.filter(({ state }) => state.isDirty));
    const { rewindsFiles } = this.parts;
    if (rewindsFiles) this.parts.recordStoredLengths(true);
    for (const { state } of this.parts.fileSinks) {
      if (rewindsFiles) state.save();
      else state.erase();
    }
    return rewindsFiles;
  }

  private carriedRanges(closedAtSerial: number): CarriedRange[] {
    const { participants, part } = this.parts;
    // A spout that starts over in the next run gives its pending roots again by itself.
    const { stateful } = participants.progress();
    const ofSpouts = participants.spouts
      .filter(({ spout }) => stateful.includes(spout.name) || neverRepeats(spout.capabilities))
      .filter((spout) => !this.isReadAgain(spout))
      .map((spout) => ({
        source: spout.source,
        index: spout.index,
        end: Math.max(spout.positions.savedEnd, coveredEndOf(spout)),
      }));
    // A root that a bolt outside started after the gate closed comes from input that the checkpoint does not include.
    const ofBolts = [...participants.boltSources(), ...this.entry.listUntrackedSources()].map((each) => ({
      ...each,
      end: part.isOutside(each.component) ? closedAtSerial : Infinity,
    }));
    return [...ofSpouts, ...ofBolts];
  }

  private *write(checkpoint: Checkpoint | undefined, withLetters: boolean): Steps {
    const { store, letters, services } = this.parts;
    while (this.isWriting) yield;
    const changes = withLetters && !letters.isEmpty ? letters.takeChanges() : undefined;
    if (!checkpoint && !changes) return;
    const { newLetters = [], spentLetters = [] } = changes ?? {};
    let hasFailed = false;
    this.isWriting = true;
    store.commit({ newLetters, spentLetters, checkpoint }, (error) => {
      this.isWriting = false;
      hasFailed = error !== undefined;
      if (error !== undefined) services.fail(error);
      else changes?.confirm(store.firstLetterId);
      services.scheduler.requestStep();
    });
    while (this.isWriting || hasFailed) yield;
    this.storedProgress = checkpoint?.progress ?? this.storedProgress;
    this.hasWrittenCheckpoint ||= checkpoint !== undefined;
  }
}

/**
 * Returns the serial number below which the next checkpoint must include all roots of this spout task. A live feed
 * cannot be read again, so this also covers its roots that wait for a retry or for their turn at the gate.
 */
function coveredEndOf({ spout, source }: SpoutParticipant): number {
  return Math.max(source.coveredEnd, spout.capabilities.input === "live" ? source.triedEnd : 0);
}
