import type { Origin } from "../../model/task.ts";
import type { CustomGrouping, Grouping } from "../../model/topology.ts";
import { plainRow } from "../../values/decode.ts";
import { hashKeys, taskForHash } from "../../values/hash.ts";
import { partitionRows } from "../../values/partition.ts";
import { type Rows, sliceRows } from "../../values/rows.ts";
import type { Inbox } from "./inbox.ts";
import { sliceNodes } from "./tuples.ts";

/** Takes the results of a partitioner. */
export interface Destination {
  accept(inbox: Inbox, rows: Rows, nodes: Int32Array): void;
  /** A custom grouping could not choose a task for the tuple with this node. */
  reject(node: number, error: string): void;
}

/** Divides tuples among the tasks of one bolt. */
export type Partitioner = (rows: Rows, nodes: Int32Array, to: Destination) => void;

/** Whether any task with room may take a tuple. If so, one full queue does not hold the sender back. */
export function takesAnyTask(grouping: Grouping): boolean {
  return grouping.type === "shuffle" || grouping.type === "local-or-shuffle" || grouping.type === "none";
}

/**
 * Returns the partitioner that carries out a grouping. With a `direct` grouping the result is never used, because each
 * emit names its task.
 */
export function createPartitioner(grouping: Grouping, origin: Origin, inboxes: readonly Inbox[]): Partitioner {
  if (grouping.type === "custom") return custom(grouping.create, origin, inboxes);
  if (inboxes.length === 1 || grouping.type === "global")
    return (rows, nodes, to) => to.accept(inboxes[0], rows, nodes);
  switch (grouping.type) {
    case "all":
      return (rows, nodes, to) => {
        for (const inbox of inboxes) to.accept(inbox, rows, nodes);
      };
    case "fields":
      return keyed(grouping.fields, origin, inboxes, byKey(inboxes.length));
    case "partial-key":
      return keyed(grouping.fields, origin, inboxes, byLessUsedOfTwo(inboxes.length));
    default:
      return shuffle(inboxes);
  }
}

/**
 * Returns a partitioner that sends tuples to each task with room in turn. If none has room, it chooses the task with
 * the least queued work.
 */
function shuffle(inboxes: readonly Inbox[]): Partitioner {
  let turn = 0;
  const nextWithRoom = () => {
    for (let tried = 0; tried < inboxes.length; tried++) {
      const inbox = inboxes[turn];
      turn = (turn + 1) % inboxes.length;
      if (inbox.hasProcess && inbox.room > 0) return inbox;
    }
    return undefined;
  };
  return (rows, nodes, to) => {
    const share = Math.max(1, Math.floor(rows.count / inboxes.length));
    for (let start = 0; start < rows.count; ) {
      const inbox =
        nextWithRoom() ?? inboxes.reduce((best, other) => (other.backlogMs < best.backlogMs ? other : best));
      const end = Math.min(rows.count, start + Math.min(share, inbox.room || inbox.sizer.batchSize));
      to.accept(inbox, sliceRows(rows, start, end), sliceNodes(nodes, start, end));
      start = end;
    }
  };
}

/** Replaces each key's hash with the index of a task. */
type Chooser = (hashes: Int32Array) => void;

function keyed(fields: readonly string[], origin: Origin, inboxes: readonly Inbox[], choose: Chooser): Partitioner {
  const columns = fields.map((field) => origin.fields.indexOf(field));
  return (rows, nodes, to) => {
    const buckets = hashKeys(rows, columns);
    choose(buckets);
    partitionRows(rows, buckets, inboxes.length, nodes).forEach((part, index) => {
      if (part) to.accept(inboxes[index], part.rows, part.tags);
    });
  };
}

function byKey(tasks: number): Chooser {
  return (hashes) => {
    for (let row = 0; row < hashes.length; row++) hashes[row] = taskForHash(hashes[row], tasks);
  };
}

function byLessUsedOfTwo(tasks: number): Chooser {
  const used = new Float64Array(tasks);
  return (hashes) => {
    for (let row = 0; row < hashes.length; row++) {
      const first = taskForHash(hashes[row], tasks);
      const second = (first + 1 + ((hashes[row] >>> 16) % (tasks - 1))) % tasks;
      hashes[row] = used[second] < used[first] ? second : first;
      used[hashes[row]]++;
    }
  };
}

function custom(create: CustomGrouping, origin: Origin, inboxes: readonly Inbox[]): Partitioner {
  const targets = inboxes.map((inbox) => inbox.task);
  let choose: ReturnType<CustomGrouping> | undefined;
  const chosenFor = (values: unknown[]): Inbox[] => {
    choose ??= create({ ...origin, targets: [...targets] });
    return [choose(values)].flat().map((task) => {
      const inbox = inboxes[targets.indexOf(task)];
      if (!inbox) throw new Error(`it chose ${String(task)}, which is not one of its targets (${targets.join(", ")})`);
      return inbox;
    });
  };
  return (rows, nodes, to) => {
    for (let row = 0; row < rows.count; row++) {
      try {
        for (const inbox of chosenFor(plainRow(rows, row))) {
          to.accept(inbox, sliceRows(rows, row, row + 1), nodes.subarray(row, row + 1));
        }
      } catch (error) {
        to.reject(
          nodes[row],
          `the custom grouping of stream "${origin.stream}" of ${origin.component} failed: ${error}`,
        );
      }
    }
  };
}
