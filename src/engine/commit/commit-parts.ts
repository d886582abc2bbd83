import { readsFiniteFiles } from "../../model/capabilities.ts";
import { Graph } from "../../model/graph.ts";
import type { RunStore } from "../../model/run-store.ts";
import type { Topology } from "../../model/topology.ts";
import { CircuitBreaker } from "../failure/circuit-breaker.ts";
import { DeadLetterQueue } from "../failure/dead-letters.ts";
import { Isolation } from "../failure/halving.ts";
import { Retries } from "../failure/retries.ts";
import type { Services } from "../failure/services.ts";
import { Counts } from "../tracking/counts.ts";
import { Roots, Serials } from "../tracking/roots.ts";
import { Tracer } from "../tracking/tracer.ts";
import { type TreeOwner, Trees } from "../tracking/trees.ts";
import { EarlyTuples } from "./early-tuples.ts";
import { Epoch } from "./epoch.ts";
import { Gate } from "./gate.ts";
import type { BoltParticipant, Participants } from "./participants.ts";
import { ProtectedPart } from "./protected-part.ts";
import { RootGroup } from "./root-group.ts";
import { SavedState } from "./saved-state.ts";

/** The records that the classes of the commit path share. */
export class CommitParts {
  readonly topology: Topology;
  readonly services: Services;
  readonly store: RunStore;
  readonly graph: Graph;
  readonly counts: ReadonlyMap<string, Counts>;
  readonly serials = new Serials();
  readonly trees = new Trees((owner, start, end) => this.onTreesComplete(owner, start, end));
  readonly tracer: Tracer;
  readonly isolation = new Isolation(this.trees);
  readonly breakers: ReadonlyMap<string, CircuitBreaker>;
  readonly retries: Retries;
  readonly letters: DeadLetterQueue;
  readonly part: ProtectedPart;
  readonly gate: Gate;
  readonly epoch: Epoch;
  readonly early = new EarlyTuples();
  readonly saved: SavedState;
  /** The tasks are made after this object, because they use it. */
  private readonly getParticipants: () => Participants;
  /** The checkpoint on disk may hold the file sinks' lengths, even if `rewindsFiles` has become false since. */
  private hasStoredLengths: boolean;

  constructor(topology: Topology, services: Services, store: RunStore, getParticipants: () => Participants) {
    const { spouts, bolts } = topology;
    const inputIsFinite = readsFiniteFiles(spouts);
    this.topology = topology;
    this.services = services;
    this.store = store;
    this.hasStoredLengths = store.resumed !== undefined;
    this.getParticipants = getParticipants;
    this.graph = new Graph(topology);
    this.counts = new Map([...spouts, ...bolts].map(({ name, parallelism }) => [name, new Counts(parallelism)]));
    this.tracer = new Tracer(services.clock);
    this.breakers = new Map(bolts.map(({ name }) => [name, new CircuitBreaker(name, inputIsFinite, services)]));
    this.retries = new Retries(services, [...this.breakers.values()]);
    this.letters = new DeadLetterQueue(services);
    this.part = new ProtectedPart(this.graph);
    this.gate = new Gate(services, this.part);
    this.epoch = new Epoch(topology.checkpointMs);
    this.saved = new SavedState(store);
  }

  get participants(): Participants {
    return this.getParticipants();
  }

  get fileSinks(): BoltParticipant[] {
    return this.participants.bolts.filter(({ canRewindOutput }) => canRewindOutput);
  }

  /**
   * Whether a resumed run cuts the file sinks back to their lengths at its checkpoint. With state it always does,
   * because the sinks are written only at checkpoints. Without state it does so only if the spouts will emit again
   * everything that came after the checkpoint.
   */
  get rewindsFiles(): boolean {
    const { spouts } = this.participants;
    if (this.fileSinks.length === 0) return false;
    return (
      this.part.hasState ||
      spouts.every(({ spout: { capabilities }, hasPosition, hasEmitted }) => {
        const isRereadable = capabilities.input !== "live" && capabilities.input !== "requests";
        return isRereadable && (hasPosition || !hasEmitted);
      })
    );
  }

  /**
   * Whether no more roots should join the epoch, because it has lost state or is full. A full epoch still takes roots
   * while copies of early tuples wait at the gate, because it cannot be saved until those have passed.
   */
  get epochMustEnd(): boolean {
    return this.epoch.hasLostState || (this.epoch.isFull && !this.early.areWaiting);
  }

  /**
   * Records that the group's trees from `start` up to `end` are complete in the protected part. Their roots succeed at
   * once, or wait for the next checkpoint.
   */
  completeGroup(group: RootGroup, start: number, end: number): void {
    // A spout may delete acked records from its source, and could then not emit them again after a resumed run has cut
    // the file sinks back. For that reason such acks wait for the checkpoint.
    const delaysAcks = () => group.members.some(({ init }) => init.id !== undefined) && this.mayCutFiles;
    if (!group.isFinal) this.epoch.markProcessed(group, start, end);
    else if (delaysAcks()) this.epoch.markAwaitingCheckpoint(group, start, end);
    else group.succeed(start, end);
  }

  recordStoredLengths(hasLengths: boolean): void {
    this.hasStoredLengths = hasLengths;
  }

  /** Whether a run that resumed after a kill now might cut off what the file sinks wrote since the last checkpoint. */
  private get mayCutFiles(): boolean {
    return this.hasStoredLengths ? this.fileSinks.length > 0 : this.rewindsFiles;
  }

  private onTreesComplete(owner: TreeOwner, start: number, end: number): void {
    if (owner instanceof Roots) this.gate.markReady(owner, start, end);
    else if (owner instanceof RootGroup) this.completeGroup(owner, start, end);
  }
}
