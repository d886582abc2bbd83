import { getOrCreate } from "../../base/maps.ts";
import type { Origin } from "../../model/task.ts";
import { type Rows, sliceRows } from "../../values/rows.ts";
import { BLAME_FOR_EACH } from "../failure/blame.ts";
import type { Edge } from "../routing/edge.ts";
import { previewRoute, type Route } from "../routing/output-stream.ts";
import type { Reader } from "../routing/reader.ts";
import { sliceNodes } from "../routing/tuples.ts";
import type { Roots } from "../tracking/roots.ts";
import type { CommitParts } from "./commit-parts.ts";
import type { GateEntry } from "./gate-entry.ts";
import { inRootOrder, type KeptTuples } from "./kept-tuples.ts";
import type { RootFailures } from "./root-failures.ts";
import type { RootGroup } from "./root-group.ts";

/** A callback that is shown all tuples as they are emitted, several at a time. It must be quick. */
export type Tap = (origin: Origin, rows: Rows) => void;

interface DeliveryOptions {
  /** The tuples belong to the epoch, so those for the output zone are withheld. */
  readonly inEpoch: boolean;
  /** See `Inbox.put`. */
  readonly lane?: unknown;
  /** Collects the ids of the receiving tasks. */
  readonly receivers?: number[] | undefined;
}

interface Passing {
  readonly group: RootGroup;
  readonly treeNodes: Int32Array;
  readonly tuples: KeptTuples;
  readonly reader: Reader;
}

/** Every tuple goes through here, on its way into a task's queue, to the gate, or into the epoch's withheld output. */
export class Dispatcher {
  private readonly parts: CommitParts;
  private readonly failures: RootFailures;
  private readonly entry: GateEntry;
  private readonly taps = new Set<Tap>();

  constructor(parts: CommitParts, failures: RootFailures, entry: GateEntry) {
    this.parts = parts;
    this.failures = failures;
    this.entry = entry;
  }

  /** Starts showing all emitted tuples to `tap`. Returns a function that stops that. */
  addTap(tap: Tap): () => void {
    this.taps.add(tap);
    return () => this.taps.delete(tap);
  }

  /** Sends tuples that belong to existing trees, or to none. It returns the receiving tasks if `needTaskIds` is set. */
  send(route: Route, rows: Rows, nodes: Int32Array, needTaskIds = false): number[] | undefined {
    const receivers = needTaskIds ? [] : undefined;
    const zone = this.parts.part.zoneOf(route.stream.origin.component);
    this.observe(route, rows);
    if (zone === "outside") this.sendFromOutside(route, rows, nodes, receivers);
    else
      for (const edge of route.edges) this.deliver(route, edge, rows, nodes, { inEpoch: zone === "inside", receivers });
    return receivers;
  }

  /** Starts a tree for each of these roots, and sends them. */
  launch(roots: Roots, needTaskIds = false): number[] | undefined {
    const { trees, tracer, part } = this.parts;
    const { route, rows } = roots.init;
    const receivers = needTaskIds ? [] : undefined;
    const nodes = trees.open(roots, roots.count);
    roots.markSent(nodes);
    this.countIfRetry(roots);
    if (!route.isAssigned) this.observe(route, rows);
    if (part.isOutput(route)) {
      for (const edge of route.edges) this.deliver(route, edge, rows, nodes, { inEpoch: false, receivers });
    } else {
      tracer.launch(roots, (start, end) =>
        this.sendFromOutside(route, sliceRows(rows, start, end), sliceNodes(nodes, start, end), receivers),
      );
    }
    trees.release(nodes);
    return receivers;
  }

  /**
   * Keeps roots that a protected bolt has started, without sending them, until that bolt's state is saved. Returns the
   * tasks that they will go to if `needTaskIds` is set.
   */
  stage(roots: Roots, needTaskIds = false): number[] | undefined {
    const { route, rows } = roots.init;
    this.observe(route, rows);
    this.parts.epoch.stage(this.entry.groupOf(roots));
    return needTaskIds ? previewRoute(route, rows) : undefined;
  }

  /** Sends on the roots that may pass the gate now. With `force`, it does so even though the epoch should end. */
  passGate(force: boolean): void {
    const { gate, services } = this.parts;
    const groups = gate.pass(force || !this.parts.epochMustEnd);
    if (groups.length === 0) return;
    this.admit(groups);
    services.scheduler.requestStep();
  }

  /** Sends the tuples of these groups into the protected part. */
  admit(groups: readonly RootGroup[]): void {
    const { trees, part, epoch, early } = this.parts;
    const forOutput: Passing[] = [];
    const opened = groups.map((group) => {
      if (part.hasState) epoch.enter(group);
      else group.markFinal();
      early.inspect(group, epoch.number);
      const hasTrees = group.tuples.length > 0 && !group.members[0].init.untracked;
      const treeNodes = hasTrees ? trees.open(group, group.size) : new Int32Array(group.size);
      for (const [reader, list] of this.unsentByReader(group)) {
        const isInside = part.zoneOf(reader.bolt.name) === "inside";
        for (const tuples of isInside ? inRootOrder(list) : list) {
          if (isInside) this.deliverKept({ group, treeNodes, tuples, reader });
          else forOutput.push({ group, treeNodes, tuples, reader });
        }
      }
      return { group, treeNodes, hasTrees };
    });
    // A sink gets tuples in the order in which they were emitted, which matters if a bolt has sorted them.
    for (const passing of forOutput.sort((a, b) => a.tuples.arrival - b.tuples.arrival)) this.deliverKept(passing);
    for (const { group, treeNodes, hasTrees } of opened) {
      for (const { trace } of group.tuples) trace?.end();
      if (hasTrees) trees.release(treeNodes);
      else this.parts.completeGroup(group, 0, group.size);
    }
  }

  countIfRetry({ history, origin, count }: Roots): void {
    if (history.isRetry) this.parts.counts.get(origin.component)?.add("replayed", count);
  }

  private observe({ stream }: Route, rows: Rows): void {
    stream.countSent(rows.count);
    for (const tap of this.taps) tap(stream.origin, rows);
  }

  private sendFromOutside(route: Route, rows: Rows, nodes: Int32Array, receivers: number[] | undefined): void {
    const { part } = this.parts;
    const { open, gated } = part.isEmpty ? { open: route.edges, gated: undefined } : part.divide(route);
    for (const edge of open) this.deliver(route, edge, rows, nodes, { inEpoch: false, receivers });
    if (!gated) return;
    receivers?.push(...previewRoute(gated, rows));
    this.entry.add(gated, rows, nodes);
  }

  private unsentByReader({ tuples: all }: RootGroup): Map<Reader, KeptTuples[]> {
    const byReader = new Map<Reader, KeptTuples[]>();
    for (const tuples of all) {
      if (tuples.sentInEpoch === this.parts.epoch.number) continue;
      for (const { reader } of tuples.route.edges) {
        const list = getOrCreate(byReader, reader, () => []);
        if (list[list.length - 1] !== tuples) list.push(tuples);
      }
    }
    return byReader;
  }

  private deliverKept({ group, treeNodes, tuples, reader }: Passing): void {
    const { route, rows, source, trace } = tuples;
    const nodes = group.nodesFor(tuples, treeNodes);
    // All roots of one ordered source share a lane of the queue. That keeps them in order, whichever task sent their
    // tuples.
    const options = { inEpoch: !group.isFinal, lane: source.pending.isOrdered ? source : undefined };
    const send = () => {
      for (const edge of route.edges) if (edge.reader === reader) this.deliver(route, edge, rows, nodes, options);
    };
    if (trace) trace.resume(send);
    else send();
  }

  private deliver(
    { stream, task }: Route,
    edge: Edge,
    allRows: Rows,
    allNodes: Int32Array,
    options: DeliveryOptions,
  ): void {
    const { trees, tracer, epoch, part, services } = this.parts;
    const { origin } = stream;
    const { name } = edge.reader.bolt;
    const withholds = options.inEpoch && part.zoneOf(name) === "output";
    edge.partition(allRows, allNodes, task, {
      accept(inbox, rows, nodes) {
        options.receivers?.push(inbox.task);
        tracer.delivered(origin, inbox.task, rows, nodes, withholds);
        if (withholds) epoch.withhold({ route: stream.assignedRoute(name, inbox.task), inbox, rows });
        else {
          trees.hold(nodes);
          inbox.put(origin, rows, nodes, options.lane);
        }
      },
      reject: (node, error) => {
        services.faults.once("error", name, "its grouping could not place a tuple", error);
        const failure = { reason: "exception", component: name, task: edge.reader.inboxes[0].task, error } as const;
        this.failures.fail([node], failure, BLAME_FOR_EACH);
      },
    });
  }
}
