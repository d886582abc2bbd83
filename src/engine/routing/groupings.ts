import type { Origin } from "../../model/task.ts";
import type { CustomGrouping, Grouping } from "../../model/topology.ts";
import { plainRow } from "../../values/decode.ts";
import { hashKeys, taskForHash } from "../../values/hash.ts";
import { partitionRows } from "../../values/partition.ts";
import { type Rows, sliceRows } from "../../values/rows.ts";
import { sliceNodes } from "../tracking/trees.ts";
import type { Inbox } from "./inbox.ts";

/** Deals tuples out among one bolt's tasks. */
export type Dealer = (rows: Rows, nodes: Int32Array, directTask: number | undefined) => void;

export interface Table {
  readonly origin: Origin;
  readonly inboxes: readonly Inbox[];
  deliver(inbox: Inbox, rows: Rows, nodes: Int32Array): void;
  /** Fails a tuple that could not be dealt. */
  reject(node: number, error: string): void;
}

/** Whether any task with room will do, so that one full queue holds nobody back. */
export function takesAnyTask(grouping: Grouping): boolean {
  return grouping.type === "shuffle" || grouping.type === "local-or-shuffle" || grouping.type === "none";
}

export function createDealer(grouping: Grouping, table: Table): Dealer {
  const { inboxes, deliver } = table;
  if (grouping.type === "custom") return custom(grouping.create, table);
  if (inboxes.length === 1) return (rows, nodes) => deliver(inboxes[0], rows, nodes);
  switch (grouping.type) {
    case "global":
      return (rows, nodes) => deliver(inboxes[0], rows, nodes);
    case "all":
      return (rows, nodes) => {
        for (const inbox of inboxes) deliver(inbox, rows, nodes);
      };
    case "direct":
      return (rows, nodes, task) => deliver(inboxes[(task as number) - inboxes[0].task], rows, nodes);
    case "fields":
      return keyed(grouping.fields, table, byKey(inboxes.length));
    case "partial-key":
      return keyed(grouping.fields, table, byLessUsedOfTwo(inboxes.length));
    default:
      return shuffle(table);
  }
}

/** In turn among the tasks that have room; when none has, to the one that will be through first. */
function shuffle({ inboxes, deliver }: Table): Dealer {
  let turn = 0;
  const nextWithRoom = () => {
    for (let tried = 0; tried < inboxes.length; tried++) {
      const inbox = inboxes[turn];
      turn = (turn + 1) % inboxes.length;
      if (inbox.attended && inbox.room > 0) return inbox;
    }
    return undefined;
  };
  return (rows, nodes) => {
    const share = Math.max(1, Math.floor(rows.count / inboxes.length));
    for (let start = 0; start < rows.count; ) {
      const inbox =
        nextWithRoom() ?? inboxes.reduce((best, other) => (other.backlogMs < best.backlogMs ? other : best));
      const end = Math.min(rows.count, start + Math.min(share, inbox.room || inbox.pace.batchSize));
      deliver(inbox, sliceRows(rows, start, end), sliceNodes(nodes, start, end));
      start = end;
    }
  };
}

/** Turns each key's hash into a task's index, in place. */
type Chooser = (hashes: Int32Array) => void;

function keyed(fields: readonly string[], { origin, inboxes, deliver }: Table, choose: Chooser): Dealer {
  const columns = fields.map((field) => origin.fields.indexOf(field));
  return (rows, nodes) => {
    const buckets = hashKeys(rows, columns);
    choose(buckets);
    partitionRows(rows, buckets, inboxes.length, nodes).forEach((part, index) => {
      if (part) deliver(inboxes[index], part.rows, part.tags);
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

function custom(create: CustomGrouping, { origin, inboxes, deliver, reject }: Table): Dealer {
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
  return (rows, nodes) => {
    for (let row = 0; row < rows.count; row++) {
      try {
        for (const inbox of chosenFor(plainRow(rows, row))) {
          deliver(inbox, sliceRows(rows, row, row + 1), nodes.subarray(row, row + 1));
        }
      } catch (error) {
        reject(nodes[row], `the custom grouping of stream "${origin.stream}" of ${origin.component} failed: ${error}`);
      }
    }
  };
}
