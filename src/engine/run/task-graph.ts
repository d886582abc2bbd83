import type { StoredRoots, TaskPlace } from "../../model/dead-letter.ts";
import { type Progress, slotOf } from "../../model/run-store.ts";
import type { Origin } from "../../model/task.ts";
import { taskIds } from "../../model/task-ids.ts";
import type { Bolt, Component } from "../../model/topology.ts";
import type { BoltSource, Participants } from "../commit/participants.ts";
import { Watermark } from "../commit/watermark.ts";
import { Edge } from "../routing/edge.ts";
import { Inbox } from "../routing/inbox.ts";
import { OutputStream, type Route } from "../routing/output-stream.ts";
import { OutputStreams } from "../routing/output-streams.ts";
import { Reader } from "../routing/reader.ts";
import { type BoltParts, BoltWorker } from "../tasks/bolt-worker.ts";
import type { RunContext } from "../tasks/run-context.ts";
import { SpoutWorker } from "../tasks/spout-worker.ts";
import type { WorkerParts } from "../tasks/worker.ts";
import type { Counts } from "../tracking/counts.ts";
import type { RootSource } from "../tracking/root-source.ts";
import { timeSourcesOf } from "./time-sources.ts";

/** Where stored roots go in this run, and which task they belong to. */
export interface StoredRoute {
  readonly route: Route;
  readonly source: RootSource;
  /** Why the roots cannot be sent that way, if they cannot. */
  readonly refusal: string | undefined;
}

/** The workers of a topology's tasks, connected by their streams and queues. */
export class TaskGraph implements Participants {
  readonly spouts: readonly SpoutWorker[];
  bolts: readonly BoltWorker[] = [];
  all: readonly (SpoutWorker | BoltWorker)[] = [];
  /** The tasks that have an input which closes a cycle. Such an input can fill their queues past the usual limit. */
  cycleEntries: readonly BoltWorker[] = [];
  readonly watermarks: readonly Watermark[];
  private readonly run: RunContext;
  private readonly hasOtherInput: () => boolean;
  private readonly readers: ReadonlyMap<string, Reader>;
  private readonly layout: Map<string, readonly number[]>;
  private readonly shared: ReadonlyMap<string, BoltParts>;
  private readonly streams = new WeakMap<Origin, OutputStream>();
  private removed: readonly BoltWorker[] = [];
  private nextTaskId: number;

  /** `hasOtherInput` says whether roots that do not come from the spouts are still to come. */
  constructor(run: RunContext, hasOtherInput: () => boolean) {
    const { topology, graph } = run.parts;
    const ids = taskIds(topology);
    const tasksOf = ({ name }: Component) => ids.get(name) as readonly number[];
    this.run = run;
    this.hasOtherInput = hasOtherInput;
    this.layout = new Map(ids);
    this.nextTaskId = [...ids.values()].flat().length + 1;
    const readerFor = (bolt: Bolt) =>
      new Reader(
        bolt,
        tasksOf(bolt).map((task) => new Inbox(task, bolt)),
      );
    this.readers = new Map(graph.order.map((bolt) => [bolt.name, readerFor(bolt)]));
    this.spouts = topology.spouts.flatMap((spout) =>
      tasksOf(spout).map((task, index) => new SpoutWorker(this.partsFor(spout, task, index), spout)),
    );
    this.shared = new Map(graph.order.map((bolt) => [bolt.name, this.sharedPartsFor(bolt)]));
    this.watermarks = [...this.shared.values()].map(({ watermark }) => watermark);
    this.setBolts(
      [...this.shared.values()].flatMap((shared) =>
        this.readerOf(shared.bolt.name).inboxes.map(
          (inbox, index) => new BoltWorker(this.partsFor(shared.bolt, inbox.task, index), shared, inbox),
        ),
      ),
    );
  }

  get hasInputEnded(): boolean {
    return !this.hasOtherInput() && this.spouts.every((spout) => spout.isExhausted);
  }

  tasksOf(bolt: string): BoltWorker[] {
    return this.bolts.filter((worker) => worker.bolt.name === bolt);
  }

  /** The tasks of the spouts whose tuples can reach this component, or those of the spout itself. */
  spoutsFeeding(component: string): SpoutWorker[] {
    const { graph } = this.run.parts;
    return this.spouts.filter(({ spout }) => spout.name === component || graph.feeds(spout.name, component));
  }

  boltSources(): BoltSource[] {
    return [...this.bolts, ...this.removed].map(({ bolt, index, source }) => ({ component: bolt.name, index, source }));
  }

  streamOf(origin: Origin): OutputStream {
    return this.streams.get(origin) as OutputStream;
  }

  /**
   * Returns the facts about the run that a checkpoint stores. They include the facts from the run that this one
   * resumes.
   */
  progress(): Progress {
    const { store, part, counts, topology } = this.run.parts;
    const earlier = store.resumed?.progress;
    const bolts = (test: (worker: BoltWorker) => boolean | undefined) =>
      this.bolts.filter(test).map(({ bolt }) => bolt.name);
    const union = (before: readonly string[] = [], ...now: string[]) => [...new Set([...before, ...now])];
    const spouts = this.spouts.filter((worker) => worker.hasPosition).map(({ spout }) => spout.name);
    return {
      transactional: part.hasState,
      stateful: union(earlier?.stateful, ...spouts, ...bolts((worker) => worker.state.isUsed)),
      silent: (earlier ? (earlier.silent ?? []) : topology.spouts.map(({ name }) => name)).filter(
        (name) => !this.spouts.some(({ spout, hasEmitted }) => spout.name === name && hasEmitted),
      ),
      worked: union(earlier?.worked, ...bolts((worker) => worker.breaker.acks > 0)),
      finishing: union([], ...bolts((worker) => worker.traits?.hasFinish)),
      eventTime: this.watermarks.flatMap((watermark) => watermark.toStored() ?? []),
      tasks: Object.fromEntries([...counts].map(([name, { tasks }]) => [name, tasks])),
    };
  }

  /** Starts one more task of a bolt. It gets no tuples until `setTasks` names it. */
  addTask(name: string): BoltWorker {
    const shared = this.shared.get(name) as BoltParts;
    const ids = this.layout.get(name) as readonly number[];
    const taskId = this.nextTaskId++;
    this.layout.set(name, [...ids, taskId]);
    const parts = { ...this.partsFor(shared.bolt, taskId, ids.length), isOptional: true };
    const worker = new BoltWorker(parts, shared, new Inbox(taskId, shared.bolt));
    this.setBolts(this.bolts.toSpliced(this.bolts.findLastIndex(({ bolt }) => bolt.name === name) + 1, 0, worker));
    this.run.scheduler.requestStep();
    return worker;
  }

  /** From now on, a bolt's tuples are divided among these of its tasks. */
  setTasks(name: string, workers: readonly BoltWorker[]): void {
    this.readerOf(name).setInboxes(workers.map(({ inbox }) => inbox));
    this.run.parts.counts.get(name)?.setTasks(workers.length);
  }

  removeTasks(workers: readonly BoltWorker[]): void {
    this.removed = [...this.removed, ...workers].filter(({ source }) => source.open > 0);
    this.setBolts(this.bolts.filter((worker) => !workers.includes(worker)));
    for (const { bolt } of workers)
      this.layout.set(
        bolt.name,
        this.readerOf(bolt.name).inboxes.map(({ task }) => task),
      );
  }

  /**
   * Returns the route and the source that stored roots have in this run. The topology must have the components and the
   * stream that the roots name. If a component has fewer tasks than before, another of its tasks is chosen.
   */
  routeFor({ source: sender, stream, direct, target, order }: StoredRoots): StoredRoute {
    const senders = this.all.filter(({ component }) => component.name === sender);
    const { streams, source } = senders[(order?.task ?? 0) % senders.length];
    const { route, refusal } = streams.routeFor({ stream, directTask: direct && this.workerAt(direct).taskId });
    if (!target) return { route, source, refusal };
    const receiver = this.workerAt(target);
    return {
      route: route.stream.assignedRoute(target.bolt, receiver.taskId),
      source: receiver.source,
      refusal: undefined,
    };
  }

  private workerAt({ bolt, index }: TaskPlace): BoltWorker {
    const { inboxes } = this.readerOf(bolt);
    return this.bolts.find(({ inbox }) => inbox === inboxes[index % inboxes.length]) as BoltWorker;
  }

  private readerOf(name: string): Reader {
    return this.readers.get(name) as Reader;
  }

  private setBolts(bolts: readonly BoltWorker[]): void {
    const { graph } = this.run.parts;
    this.bolts = bolts;
    this.all = [...this.spouts, ...bolts];
    this.cycleEntries = bolts.filter(({ bolt }) => bolt.inputs.some(({ from }) => graph.closesCycle(from, bolt.name)));
  }

  private sharedPartsFor(bolt: Bolt): BoltParts {
    const resumed = this.run.parts.store.resumed?.progress;
    const saved = resumed?.eventTime.find((time) => time.bolt === bolt.name);
    const senders = new Set(bolt.inputs.map(({ from }) => from));
    return {
      bolt,
      hasUsedState: () =>
        resumed?.stateful.includes(bolt.name) || this.tasksOf(bolt.name).some(({ state }) => state.isUsed),
      watermark: new Watermark(bolt, timeSourcesOf(bolt, this, this.run), saved),
      sendersAreBackedUp: () =>
        !this.spouts.some(({ spout }) => senders.has(spout.name)) &&
        this.bolts.every((worker) => !senders.has(worker.bolt.name) || worker.isBackedUp),
      hasInputEnded: () => this.hasInputEnded,
    };
  }

  private partsFor(component: Component, taskId: number, index: number): WorkerParts {
    const { name } = component;
    const streams = new OutputStreams(component.outputs, (stream, fields) =>
      this.createStream({ component: name, task: taskId, stream, fields }),
    );
    const { run, layout } = this;
    const counts = run.parts.counts.get(name) as Counts;
    const label = `${name}[${taskId}]`;
    return {
      component,
      taskId,
      index,
      label,
      slot: slotOf(name, index),
      layout,
      run,
      streams,
      counts,
      isOptional: false,
    };
  }

  private createStream(origin: Origin): OutputStream {
    const { graph } = this.run.parts;
    const edges = [...this.readers.values()].flatMap((reader) =>
      reader.bolt.inputs
        .filter(({ from, stream }) => from === origin.component && stream === origin.stream)
        .map(
          ({ grouping }) => new Edge(origin, reader, grouping, graph.closesCycle(origin.component, reader.bolt.name)),
        ),
    );
    const stream = new OutputStream(origin, edges);
    this.streams.set(origin, stream);
    return stream;
  }
}
