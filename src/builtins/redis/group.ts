import { ServiceError } from "../service-error.ts";
import type { RedisConnection } from "./connection.ts";
import { idNumber, idText, lower } from "./entry-ids.ts";

/**
 * An entry of a stream. `fields` alternates names and values. It is null if the entry was deleted after Redis delivered
 * it and before it was acked.
 */
export type Entry = [id: Buffer, fields: Buffer[] | null];
type ReadReply = [[stream: Buffer, entries: Entry[]]] | null;
type PendingReply = [count: number, oldest: Buffer | null, newest: Buffer | null, holders: unknown[] | null];
type InfoReply = (Buffer | number | null)[];

export interface Member {
  readonly name: Buffer;
  readonly pending: number;
  readonly idleMs: number;
}

/** The most ids in one command. */
export const IDS_AT_ONCE = 8192;
const NO_ENTRY_IS_ABOVE = `${2n ** 64n - 1n}-0`;

/** Sends the Redis commands of one consumer of a consumer group, over one connection. */
export class Group {
  readonly connection: RedisConnection;
  private readonly stream: string;
  private readonly name: string;
  private readonly consumer: string;

  constructor(connection: RedisConnection, stream: string, name: string, consumer: string) {
    this.connection = connection;
    this.stream = stream;
    this.name = name;
    this.consumer = consumer;
  }

  /** Creates the group and its stream if they are missing. Returns whether it created the group. */
  async create(start: string): Promise<boolean> {
    // Look for the group first. A full server refuses XGROUP CREATE even for a group that exists, and the spout must
    // still be able to read from such a server.
    const hasStream = await this.connection.send<number>(["EXISTS", this.stream]);
    if (hasStream && this.find(await this.connection.send(["XINFO", "GROUPS", this.stream]))) return false;
    try {
      await this.connection.send(["XGROUP", "CREATE", this.stream, this.name, start, "MKSTREAM"]);
      return true;
    } catch (error) {
      if ((error as Error).message.startsWith("BUSYGROUP")) return false;
      throw error;
    }
  }

  /** The highest id that the stream has ever had. */
  async streamEnd(): Promise<bigint> {
    return idNumber(String(valueIn(await this.connection.send(["XINFO", "STREAM", this.stream]), "last-generated-id")));
  }

  /**
   * Returns how far the consumer group has read. `head` is the last id that it has delivered. Every entry up to
   * `settled` has been acked by some consumer.
   */
  async progress(): Promise<{ head: bigint; settled: bigint }> {
    const [groups, [, oldest]] = await this.connection.atomically<[InfoReply[], PendingReply]>(
      this.stream,
      ["XINFO", "GROUPS", this.stream],
      ["XPENDING", this.stream, this.name],
    );
    const head = this.headIn(groups);
    return { head, settled: oldest ? lower(idNumber(String(oldest)) - 1n, head) : head };
  }

  async rewind(head: bigint): Promise<void> {
    await this.connection.send(["XGROUP", "SETID", this.stream, this.name, idText(head)]);
  }

  /**
   * Reads up to `count` entries that the group has not delivered before. `after` is the last id that the group had
   * delivered until then, and the entries follow it without a gap.
   */
  async readNew(count: number): Promise<{ after: bigint; entries: Entry[] }> {
    const [groups, reply] = await this.connection.atomically<[InfoReply[], ReadReply]>(
      this.stream,
      ["XINFO", "GROUPS", this.stream],
      this.read(count, ">"),
    );
    return { after: this.headIn(groups), entries: reply?.[0][1] ?? [] };
  }

  /**
   * Reads up to `count` entries above `after` that were delivered to this consumer and are not acked. `isAlone` is true
   * if this consumer is the only one with unacked entries.
   */
  async readPending(after: bigint, count: number): Promise<{ entries: Entry[]; isAlone: boolean }> {
    const [[, , , holders], reply] = await this.connection.atomically<[PendingReply, ReadReply]>(
      this.stream,
      ["XPENDING", this.stream, this.name],
      this.read(count, idText(after)),
    );
    return { entries: reply?.[0][1] ?? [], isAlone: holders?.length === 1 };
  }

  /**
   * Resets this consumer's idle time on the server, which shows that it is alive. It does so by a read of unacked
   * entries that finds none, which works in every version of Redis.
   */
  async resetIdleTime(): Promise<void> {
    await this.connection.send(this.read(1, NO_ENTRY_IS_ABOVE));
  }

  /**
   * Adds a consumer to the group in a way that also reaches the server's append-only file and its replicas. The
   * consumer is deleted first: one that an empty read added is only in the server's memory, and CREATECONSUMER records
   * nothing for a consumer that exists. Deleting first also works on a full server, which refuses CREATECONSUMER only
   * as the first write of a script.
   */
  async addDurably(consumer: string): Promise<void> {
    await this.connection.atomically(
      this.stream,
      ["XGROUP", "DELCONSUMER", this.stream, this.name, consumer],
      ["XGROUP", "CREATECONSUMER", this.stream, this.name, consumer],
    );
  }

  async members(): Promise<Member[]> {
    const replies = await this.connection.send<InfoReply[]>(["XINFO", "CONSUMERS", this.stream, this.name]);
    return replies.map((reply) => ({
      name: valueIn(reply, "name") as Buffer,
      pending: valueIn(reply, "pending") as number,
      idleMs: valueIn(reply, "idle") as number,
    }));
  }

  /**
   * Takes over the entries that the consumer `from` has left unacked for at least `idleMs`. Returns how many it took,
   * and how many it missed because they were deleted or a third consumer took them first.
   */
  async claim(from: Buffer, idleMs: number): Promise<{ taken: number; missed: number }> {
    const { connection, stream, name } = this;
    const counts = { taken: 0, missed: 0 };
    for (let start = "-"; ; ) {
      const page = await connection.send<Buffer[][]>([
        "XPENDING",
        stream,
        name,
        "IDLE",
        idleMs,
        start,
        "+",
        IDS_AT_ONCE,
        from,
      ]);
      if (page.length === 0) return counts;
      const ids = page.map(([id]) => id);
      const { length } = await connection.send<Buffer[]>([
        "XCLAIM",
        stream,
        name,
        this.consumer,
        idleMs,
        ...ids,
        "JUSTID",
      ]);
      counts.taken += length;
      counts.missed += ids.length - length;
      start = `(${ids.at(-1)}`;
    }
  }

  async ack(ids: readonly string[]): Promise<void> {
    await this.connection.send(["XACK", this.stream, this.name, ...ids]);
  }

  /** Removes a consumer from the group. Redis never delivers that consumer's unacked entries again. */
  async remove(consumer: string): Promise<void> {
    await this.connection.send(["XGROUP", "DELCONSUMER", this.stream, this.name, consumer]);
  }

  private read(count: number, after: string): (string | number)[] {
    return ["XREADGROUP", "GROUP", this.name, this.consumer, "COUNT", count, "STREAMS", this.stream, after];
  }

  private find(groups: readonly InfoReply[]): InfoReply | undefined {
    return groups.find((group) => String(valueIn(group, "name")) === this.name);
  }

  private headIn(groups: readonly InfoReply[]): bigint {
    const group = this.find(groups);
    if (!group) throw new ServiceError("the group is gone", false);
    return idNumber(String(valueIn(group, "last-delivered-id")));
  }
}

function valueIn(reply: InfoReply, name: string): InfoReply[number] {
  return reply[reply.findIndex((item, index) => index % 2 === 0 && String(item) === name) + 1];
}
