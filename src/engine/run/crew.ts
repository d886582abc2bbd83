import type { Parcel, TaskPlace } from "../../model/dead-letter.ts";
import { Graph } from "../../model/graph.ts";
import { type Progress, slotOf } from "../../model/run-store.ts";
import { type ComponentSummary, emptyCounts } from "../../model/summary.ts";
import type { Origin } from "../../model/task.ts";
import { taskIds } from "../../model/task-ids.ts";
import type { Bolt, Component, Topology } from "../../model/topology.ts";
import { EventClock, type TimeInput } from "../commit/event-clock.ts";
import { Health } from "../failure/health.ts";
import type { Recovery } from "../failure/recovery.ts";
import { Inbox } from "../routing/inbox.ts";
import { Outlet, type Subscription } from "../routing/outlet.ts";
import { Outlets } from "../routing/outlets.ts";
import { type BoltParts, BoltWorker } from "../tasks/bolt-worker.ts";
import { SpoutWorker } from "../tasks/spout-worker.ts";
import type { WorkerParts } from "../tasks/worker.ts";
import type { RootSource } from "../tracking/roots.ts";
import type { RunContext } from "./run-context.ts";

interface Reader {
  readonly bolt: Bolt;
  readonly health: Health;
  /** Its tasks' queues, changed in place when it is scaled. */
  readonly inboxes: Inbox[];
}

/** Where roots go, and on whose account. */
export interface Path {
  readonly outlet: Outlet;
  readonly source: RootSource;
}

interface StoredPath extends Path {
  readonly directTask?: number | undefined;
  /** Why the roots cannot go this way. */
  readonly refusal?: string | undefined;
}

/** A topology's workers, wired to each other. */
export class Crew {
  readonly graph: Graph;
  readonly spouts: readonly SpoutWorker[];
  /** Upstream first. */
  bolts: readonly BoltWorker[] = [];
  all: readonly (SpoutWorker | BoltWorker)[] = [];
  /** The tasks whose queues an edge that closes a cycle can fill past their bound. */
  cycleEntries: readonly BoltWorker[] = [];
  readonly eventClocks: { readonly clock: EventClock; readonly workers: readonly BoltWorker[] }[] = [];
  readonly counts = new Map<string, ComponentSummary>();
  /** Input other than the spouts' is still to come. */
  otherInput = false;
  private readonly run: RunContext;
  private readonly recovery: Recovery;
  private readonly readers: readonly Reader[];
  private readonly layout: Map<string, readonly number[]>;
  private readonly shared = new Map<string, BoltParts>();
  private readonly removed: BoltWorker[] = [];
  private nextTaskId: number;
  private readonly paths = new Map<Inbox, Map<Origin, Path>>();

  constructor(topology: Topology, run: RunContext, recovery: Recovery, resumed: Progress | undefined) {
    const graph = new Graph(topology);
    const ids = taskIds(topology);
    const tasksOf = (component: Component) => ids.get(component.name) as readonly number[];
    this.run = run;
    this.recovery = recovery;
    this.graph = graph;
    this.layout = new Map(ids);
    this.nextTaskId = [...ids.values()].flat().length + 1;
    for (const { name, parallelism } of [...topology.spouts, ...topology.bolts])
      this.counts.set(name, emptyCounts(parallelism));
    this.readers = graph.order.map((bolt) => {
      const committed = graph.isAfterCommit(bolt);
      const inboxes = tasksOf(bolt).map((task) => new Inbox(task, committed, bolt));
      return { bolt, inboxes, health: new Health(bolt.name, committed) };
    });
    recovery.healths.push(...this.readers.map(({ health }) => health));
    this.spouts = topology.spouts.flatMap((spout) =>
      tasksOf(spout).map((task, index) => new SpoutWorker(this.partsFor(spout, task, index), spout)),
    );
    this.setBolts(this.readers.flatMap((reader) => this.hire(reader, resumed)));
  }

  get inputEnded(): boolean {
    return !this.otherInput && this.spouts.every((spout) => spout.exhausted);
  }

  /** Whether any task of this bolt, or of one that feeds it, passes the test. */
  atOrAbove(bolt: string, test: (worker: BoltWorker) => boolean): boolean {
    return this.bolts.some(
      (other) => test(other) && (other.bolt.name === bolt || this.graph.feeds(other.bolt.name, bolt)),
    );
  }

  spoutsFeeding(component: string): SpoutWorker[] {
    return this.spouts.filter(({ spout }) => spout.name === component || this.graph.feeds(spout.name, component));
  }

  /** Starts one more task of a bolt. It gets no tuples until `rewire` names it. */
  addTask(name: string): BoltWorker {
    const shared = this.shared.get(name) as BoltParts;
    const { bolt, health } = shared;
    const ids = this.layout.get(name) as readonly number[];
    const taskId = this.nextTaskId++;
    this.layout.set(name, [...ids, taskId]);
    const worker = new BoltWorker(
      this.partsFor(bolt, taskId, ids.length),
      shared,
      new Inbox(taskId, health.committed, bolt),
    );
    worker.optional = true;
    this.setBolts(this.bolts.toSpliced(this.bolts.findLastIndex((other) => other.bolt === bolt) + 1, 0, worker));
    this.run.alarm.poke();
    return worker;
  }

  /** From now on, a bolt's tuples are dealt among these of its tasks. */
  rewire(name: string, workers: readonly BoltWorker[]): void {
    const { inboxes } = this.readerOf(name);
    for (const inbox of inboxes.slice(workers.length)) inbox.successor = inboxes[0];
    inboxes.splice(0, inboxes.length, ...workers.map(({ inbox }) => inbox));
    (this.counts.get(name) as ComponentSummary).tasks = workers.length;
    for (const worker of [...this.all, ...this.removed]) for (const outlet of worker.outlets.all) outlet.wire();
  }

  removeTasks(workers: readonly BoltWorker[]): void {
    // Their outlets live on as long as roots that they started may be retried.
    this.removed.splice(
      0,
      this.removed.length,
      ...[...this.removed, ...workers].filter(({ source }) => source.open > 0),
    );
    this.setBolts(this.bolts.filter((worker) => !workers.includes(worker)));
    for (const { bolt } of workers)
      this.layout.set(
        bolt.name,
        this.readerOf(bolt.name).inboxes.map(({ task }) => task),
      );
  }

  /** The way for tuples that were withheld from one task, which is to that task alone. */
  pathTo(origin: Origin, chosen: Inbox): Path {
    const inbox = chosen.successor ?? chosen;
    const paths = this.paths.get(inbox) ?? new Map<Origin, Path>();
    this.paths.set(inbox, paths);
    let path = paths.get(origin);
    if (!path) {
      const reader = this.readers.find(({ inboxes }) => inboxes.includes(inbox)) as Reader;
      const target = { bolt: reader.bolt.name, index: reader.inboxes.indexOf(inbox) };
      const subscriptions = [{ ...this.subscription(reader, { type: "global" }, false), inboxes: [inbox] }];
      const counts = this.counts.get(origin.component) as ComponentSummary;
      const { source } = this.bolts.find((worker) => worker.inbox === inbox) as BoltWorker;
      path = { source, outlet: new Outlet({ origin, counts, subscriptions, committed: true, target }, this.run) };
      paths.set(origin, path);
    }
    return path;
  }

  /** The way for stored roots, whose components and stream the topology must have. */
  pathFor({ source, stream, direct, target }: Parcel): StoredPath {
    const emitter = this.all.find((worker) => worker.component.name === source) as SpoutWorker | BoltWorker;
    const directTask = direct && this.inboxAt(direct).task;
    const { outlet, refusal } = emitter.outlets.admit({ stream, directTask });
    if (!target) return { outlet, source: emitter.source, directTask, refusal };
    return this.pathTo(outlet.origin, this.inboxAt(target));
  }

  /** The bolt may have fewer tasks by now. */
  private inboxAt({ bolt, index }: TaskPlace): Inbox {
    const { inboxes } = this.readerOf(bolt);
    return inboxes[index % inboxes.length];
  }

  private readerOf(name: string): Reader {
    return this.readers.find(({ bolt }) => bolt.name === name) as Reader;
  }

  private setBolts(bolts: readonly BoltWorker[]): void {
    this.bolts = bolts;
    this.all = [...this.spouts, ...bolts];
    this.cycleEntries = bolts.filter(({ bolt }) =>
      bolt.inputs.some(({ from }) => this.graph.closesCycle(from, bolt.name)),
    );
  }

  private hire({ bolt, health, inboxes }: Reader, resumed: Progress | undefined): BoltWorker[] {
    const saved = resumed?.eventTime.find((time) => time.bolt === bolt.name);
    const senders = new Set(bolt.inputs.map(({ from }) => from));
    const shared: BoltParts = {
      bolt,
      health,
      hasStoredState: resumed?.stateful.includes(bolt.name) ?? false,
      eventClock: new EventClock(bolt.name, bolt.idleInputMs, this.timeInputs(bolt), saved),
      fedFromAbove: () => this.atOrAbove(bolt.name, (worker) => worker.fed && worker.bolt !== bolt),
      sendersBackedUp: () =>
        this.all.every(
          (worker) => !senders.has(worker.component.name) || (worker instanceof BoltWorker && worker.backedUp),
        ),
      inputEnded: () => this.inputEnded,
    };
    const workers = inboxes.map(
      (inbox, index) => new BoltWorker(this.partsFor(bolt, inbox.task, index), shared, inbox),
    );
    this.shared.set(bolt.name, shared);
    this.eventClocks.push({ clock: shared.eventClock, workers });
    return workers;
  }

  private timeInputs({ inputs }: Bolt): TimeInput[] {
    return inputs.flatMap(({ from: component, stream }): TimeInput[] => {
      const spouts = this.spoutsFeeding(component);
      if (spouts[0]?.spout.name === component) {
        return spouts.map((spout, index) => ({
          component,
          stream,
          task: { id: spout.taskId, index },
          exhausted: () => spout.finished,
          heldBack: () => !spout.active || spout.capped || spout.outlets.room === 0,
        }));
      }
      // A bolt with state may still have results to give.
      const exhausted = () =>
        spouts.every((spout) => spout.finished) && !this.atOrAbove(component, ({ state }) => state.used);
      return [
        { component, stream, exhausted, heldBack: () => spouts.some((spout) => !spout.active && !spout.finished) },
      ];
    });
  }

  private partsFor(component: Component, taskId: number, index: number): WorkerParts {
    const { run, graph, recovery } = this;
    const { name } = component;
    const counts = this.counts.get(name) as ComponentSummary;
    const committed = component.role === "bolt" && graph.isAfterCommit(component);
    const outlets = new Outlets(component.outputs, (stream, fields) => {
      const subscriptions = this.readers.flatMap((reader) =>
        reader.bolt.inputs
          .filter((input) => input.from === name && input.stream === stream)
          .map(({ grouping }) => this.subscription(reader, grouping, graph.closesCycle(name, reader.bolt.name))),
      );
      return new Outlet(
        { origin: { component: name, task: taskId, stream, fields }, counts, subscriptions, committed },
        run,
      );
    });
    return {
      component,
      taskId,
      index,
      label: `${name}[${taskId}]`,
      slot: slotOf(name, index),
      layout: this.layout,
      run,
      graph,
      recovery,
      outlets,
      counts,
    };
  }

  private subscription(
    { bolt, health, inboxes }: Reader,
    grouping: Subscription["grouping"],
    closesCycle: boolean,
  ): Subscription {
    const reject = (node: number, error: string) => {
      this.run.report.once("error", bolt.name, "its grouping could not place a tuple", error);
      this.recovery.fail(
        [node],
        { reason: "exception", component: bolt.name, task: inboxes[0].task, error },
        "each",
        health,
      );
    };
    return { bolt: bolt.name, grouping, inboxes, closesCycle, reject };
  }
}
