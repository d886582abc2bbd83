import { createHash } from "node:crypto";
import { hostname } from "node:os";
import { BATCH_BYTES } from "../../model/limits.ts";
import type { Entries } from "../../model/task.ts";
import type { BuiltinContext } from "../builtin.ts";
import { IdleTimer } from "../idle-timer.ts";
import { ServiceError } from "../service-error.ts";
import type { RedisConnection } from "./connection.ts";
import { IdSet, idNumber, idText, lower, type Span } from "./entry-ids.ts";
import { type Entry, Group, IDS_AT_ONCE } from "./group.ts";
import { Membership, sharedStateError } from "./membership.ts";
import { Unacked } from "./unacked.ts";

const POSITION = /^v1 head=(\d+-\d+) taken=(.*)$/;

/**
 * Returns each entry of a group once, even if Redis hands it out again. Redis cannot tell which entries the state has
 * counted, because the XACK is sent only after the checkpoint. So the spout's position holds every id that was taken,
 * and the checkpoint stores that position.
 */
export class Consumer {
  readonly unacked = new Unacked();
  readonly quiet = new IdleTimer();
  private readonly context: BuiltinContext;
  private readonly names: readonly [stream: string, group: string, consumer: string];
  private readonly positionKey: string;
  private readonly membership: Membership;
  /** Entries that were emitted here, or that any consumer has acked. */
  private taken = new IdSet();
  /** The last id that the group is known to have handed out. */
  private head: bigint | undefined;
  private group: Group | undefined;
  /** Pending entries above this id may never have been emitted, as when a reply was lost. */
  private pendingAfter: bigint | undefined;
  private readLimit = 1;
  private isRepeating = false;
  /** The last read gave fewer entries than it asked for, so it reached the end of the stream. */
  private hasReachedEnd = false;

  constructor(context: BuiltinContext) {
    const { options, topologyName, component, stateDir } = context;
    const folder = createHash("sha256").update(`${stateDir}\0${component.name}`).digest("hex").slice(0, 8);
    const stream = options.stream as string;
    const group = (options.group as string | undefined) ?? `${topologyName}.${component.name}`;
    const consumer = (options.consumer as string | undefined) ?? `${hostname()}-${folder}`;
    this.context = context;
    this.names = [stream, group, consumer];
    this.positionKey = JSON.stringify([stream, group]);
    this.membership = new Membership(context, consumer);
  }

  get position(): Entries {
    return [this.positionKey, `v1 head=${idText(this.head ?? 0n)} taken=${this.taken}`];
  }

  async start(connection: RedisConnection): Promise<void> {
    const stored = this.context.stored.get(this.positionKey);
    const [, head, taken] = stored?.match(POSITION) ?? [];
    if (stored !== undefined && head === undefined) {
      throw new ServiceError("its position was stored by a newer polybolt. Upgrade, or pass --fresh", true);
    }
    if (stored !== undefined) [this.head, this.taken] = [idNumber(head), IdSet.parse(taken)];
    await this.join(connection);
  }

  /** Returns up to `count` entries that have not been emitted before. */
  async read(connection: RedisConnection, count: number): Promise<Entry[]> {
    const group = await this.join(connection);
    if (this.hasReachedEnd) {
      // Under steady traffic every read finds something. This empty turn shows the engine that the spout has caught up.
      this.hasReachedEnd = false;
      this.quiet.sawNothing();
      return [];
    }
    return this.pendingAfter === undefined ? this.readNew(group, count) : this.readPending(group, count);
  }

  async sendAcks(connection: RedisConnection): Promise<void> {
    const group = await this.join(connection);
    const { ended } = this.unacked;
    while (ended.length > 0) {
      const ids = ended.slice(0, IDS_AT_ONCE);
      await group.ack(ids);
      ended.splice(0, ids.length);
    }
  }

  /** The work that must be done regularly, even when the topology is too slow to ask for entries. */
  async maintain(connection: RedisConnection): Promise<void> {
    await this.sendAcks(connection);
    const group = await this.join(connection);
    await this.heartbeat(group);
    // Entries that other consumers have acked count as taken. That closes the gaps between our own ids, and so keeps
    // the position short.
    const { settled } = await group.progress();
    this.taken.add([[0n, lower(settled, this.head as bigint)]]);
  }

  async leave(connection: RedisConnection): Promise<void> {
    await this.sendAcks(connection);
    await this.membership.leave(await this.join(connection));
  }

  private async heartbeat(group: Group): Promise<void> {
    const isFirstWithState = this.membership.mustMarkGroup && this.group !== undefined;
    if (await this.membership.heartbeat(group)) this.pendingAfter = 0n;
    // Entries that other consumers took before any bolt used state do not belong in the state, so they are not a
    // conflict.
    if (isFirstWithState) this.head = (await group.progress()).head;
  }

  /**
   * Returns the group. On a new connection, it first compares the server's group with this spout's position, and
   * repairs any difference.
   */
  private async join(connection: RedisConnection): Promise<Group> {
    if (this.group?.connection === connection) {
      if (this.membership.mustMarkGroup) await this.heartbeat(this.group);
      return this.group;
    }
    this.quiet.end();
    if (this.group) this.membership.rejoined();
    const group = new Group(connection, ...this.names);
    const known = this.head;
    const isNew = await group.create(known === undefined && this.context.options.start === "latest" ? "$" : "0");
    if (!this.group) await this.membership.enter(group, known !== undefined);
    await this.heartbeat(group);
    if (known !== undefined) await this.reconcile(group, known, isNew);
    else this.head = (await group.progress()).head;
    if (known === undefined && !isNew && this.head !== 0n) {
      this.context.log("info", this.context.label, "has no checkpoint, so it reads only what its group has not acked");
    }
    this.group = group;
    this.pendingAfter = 0n;
    return group;
  }

  private async reconcile(group: Group, known: bigint, isNew: boolean): Promise<void> {
    const end = await group.streamEnd();
    const head = lower(end, known);
    if (end < known) {
      this.warn(`the stream has lost its entries after ${idText(end)}, so any that now take their ids count as new`);
      this.taken.removeAbove(end);
      this.head = end;
    } else if (isNew) this.warn(`the group was gone, so it was made again at ${idText(head)}`);
    // The state has counted no entry after its position. So those entries must be read again, even if the group has
    // handed them to someone else.
    if (isNew || (this.context.usesState() && (await group.progress()).head > head)) await group.rewind(head);
  }

  private async readNew(group: Group, count: number): Promise<Entry[]> {
    const limit = Math.min(count, this.readLimit);
    const { after, entries } = await group.readNew(limit);
    const head = this.head as bigint;
    const usesState = this.membership.holdsState;
    if (after > head && usesState) throw sharedStateError("another consumer has taken entries from the same group");
    if (entries.length === 0) {
      this.quiet.sawNothing();
      return [];
    }
    this.quiet.end();
    this.hasReachedEnd = entries.length < limit;
    this.adjustLimit(entries);
    const last = idOf(entries[entries.length - 1]);
    if (after < head && !this.isRepeating) {
      const outcome = usesState ? "Those that state has counted are skipped" : "They are processed again";
      this.warn(`the group went back to ${idText(after)}, and hands out entries again. ${outcome}`);
    }
    this.isRepeating = after < head;
    if (after < head && !usesState) this.taken.removeAbove(after);
    const fresh = after < this.taken.highest ? this.dropAlreadyTaken(entries) : entries;
    this.taken.add([[after, last]]);
    if (last > head || !usesState) this.head = last;
    return fresh;
  }

  private async readPending(group: Group, count: number): Promise<Entry[]> {
    const after = this.pendingAfter as bigint;
    const { entries, isAlone } = await group.readPending(after, Math.min(count, this.readLimit));
    if (entries.length === 0) {
      this.pendingAfter = undefined;
      return this.readNew(group, count);
    }
    this.adjustLimit(entries);
    this.pendingAfter = idOf(entries[entries.length - 1]);
    // With state, the group was rewound to the head, so the entries after it come again as new ones, unless deleted.
    const last = this.membership.holdsState ? lower(this.pendingAfter, this.head as bigint) : this.pendingAfter;
    if (last > (this.head as bigint)) this.head = last;
    const fresh = this.dropAlreadyTaken(entries.filter((entry) => idOf(entry) <= last || entry[1] === null));
    this.taken.add(fresh.map((entry): Span => [idOf(entry) - 1n, idOf(entry)]));
    if (isAlone) this.taken.add([[after, last]]);
    return fresh.length > 0 ? fresh : this.readPending(group, count);
  }

  /**
   * Leaves out the entries that were taken before. If the root of such an entry has ended, the entry is acked again.
   */
  private dropAlreadyTaken(entries: Entry[]): Entry[] {
    return entries.filter((entry) => {
      const id = String(entry[0]);
      if (!this.taken.has(idNumber(id))) return true;
      if (!this.unacked.isOpen(id)) this.unacked.ended.push(id);
      return false;
    });
  }

  /**
   * Redis can limit a reply only by its number of entries, so the size of these entries is used to choose the next
   * limit.
   */
  private adjustLimit(entries: readonly Entry[]): void {
    let bytes = 1;
    for (const [, fields] of entries) for (const item of fields ?? []) bytes += item.length;
    this.readLimit = Math.min(Math.ceil((entries.length * BATCH_BYTES) / bytes), this.readLimit * 4, IDS_AT_ONCE);
  }

  private warn(message: string): void {
    this.context.log("warn", this.context.label, message);
  }
}

function idOf([id]: Entry): bigint {
  return idNumber(String(id));
}
