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
 * Reads a Redis stream in a consumer group, and returns each entry once, even if Redis delivers it again. Redis cannot
 * tell which entries the bolts' state includes, because XACK is sent only after the checkpoint. The spout's position
 * therefore holds the ids of all entries that were read, and the checkpoint stores that position.
 */
export class Consumer {
  readonly unacked = new Unacked();
  readonly quiet = new IdleTimer();
  private readonly context: BuiltinContext;
  private readonly names: readonly [stream: string, group: string, consumer: string];
  private readonly positionKey: string;
  private readonly membership: Membership;
  /** The ids of the entries that this spout has emitted, or that any consumer has acked. */
  private taken = new IdSet();
  /** The last id that the group is known to have handed out. */
  private head: bigint | undefined;
  private group: Group | undefined;
  /**
   * If set, the next read asks Redis for this consumer's unacked entries above this id. They may never have been
   * emitted, for example if a reply was lost.
   */
  private pendingAfter: bigint | undefined;
  private readLimit = 1;
  private isRepeating = false;
  /** True if the last read gave fewer entries than it asked for, which means that it reached the end of the stream. */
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
      // Return nothing once, to show the engine that the spout has caught up. Under steady traffic every real read
      // would find something.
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

  /**
   * Sends the waiting acks and a heartbeat, and shortens the position. It must be called regularly, even when the
   * topology is too slow to ask for entries.
   */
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
    // When a bolt first uses state, move `head` to the group's last delivered id. Entries that other consumers took
    // before then do not belong in the state, so they must not be reported as a conflict.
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
    // The bolts' state includes no entry after the spout's position. The group is moved back so that those entries are
    // read again, even if it has delivered them to another consumer.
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
    // With state, the group was moved back to `head`, so Redis will deliver the entries after `head` again as new ones.
    // They are left out here, except for deleted entries, which will not come again.
    const last = this.membership.holdsState ? lower(this.pendingAfter, this.head as bigint) : this.pendingAfter;
    if (last > (this.head as bigint)) this.head = last;
    const fresh = this.dropAlreadyTaken(entries.filter((entry) => idOf(entry) <= last || entry[1] === null));
    this.taken.add(fresh.map((entry): Span => [idOf(entry) - 1n, idOf(entry)]));
    if (isAlone) this.taken.add([[after, last]]);
    return fresh.length > 0 ? fresh : this.readPending(group, count);
  }

  /**
   * Returns the entries whose ids are not in `taken`, the set of those already emitted or acked. An entry that is left
   * out is acked again, unless its root is still in flight.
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
   * Sets how many entries the next read asks for, from the size of these entries, so that a reply has about
   * `BATCH_BYTES`. Redis can limit a reply only by its number of entries.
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
