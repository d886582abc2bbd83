import { MIB } from "../../base/sizes.ts";
import type { BuiltinContext } from "../builtin.ts";
import { IdleTimer } from "../idle-timer.ts";
import type { Cluster, Route } from "./cluster.ts";
import { brokerError, fatal, idOf } from "./errors.ts";
import { FETCH, FETCH_BY_NAME, type FetchedPartition, type FetchResponse } from "./fetch-api.ts";
import { listOffsets } from "./list-offsets.ts";
import { METADATA, NO_TOPIC_ID } from "./metadata-api.ts";
import { type Address, addressText } from "./options.ts";
import { groupBy, keyOf, type PartitionKey } from "./partition-list.ts";
import type { Position, PositionMap } from "./positions.ts";
import { ReadPass } from "./read-pass.ts";
import { RecordCursor } from "./record-cursor.ts";
import type { RetryWait } from "./retry-wait.ts";
import type { TupleBatch } from "./tuple-batch.ts";

/**
 * The size of the buffer for fetched records, which is divided among the partitions. A partition is fetched again when
 * it holds less than its share.
 */
const TOTAL_BUFFER_BYTES = 32 * MIB;
const PARTITION_BUFFER_BYTES = { min: 16 * 1024, max: MIB } as const;
const LONG_POLL_MS = 500;
/** How often partitions with nothing new are fetched while other partitions of the same broker have full buffers. */
const SHORT_POLL_MS = 50;
/** How far one partition's records may run ahead of another's, by their timestamps. */
const MAX_SKEW_MS = 100;
const NO_LEADER = "no leader";

class Partition extends RecordCursor {
  readonly topicId: string;
  /** The position that `Fetcher.take` reported last. */
  reported: Position;
  /** The offset after the last record that was taken. */
  recordsEnd: number;
  /** False only if the last fetch succeeded and reached the end of the partition. */
  mayHaveMore = true;
  endOffset: number | undefined;
  isFetching = false;
  readonly quiet = new IdleTimer();

  constructor(key: PartitionKey, position: Position) {
    super(key, position.offset);
    this.topicId = position.topicId;
    this.reported = position;
    this.recordsEnd = position.recordsEnd;
  }
}

export interface FetcherParts {
  readonly context: BuiltinContext;
  readonly cluster: Cluster;
  readonly retryWait: RetryWait;
  onChange(): void;
  onFault(error: unknown): void;
}

/**
 * Buffers the records of the assigned partitions, with one fetch at a time for each broker, and merges them by
 * timestamp. The library's `MessagesStream` is not used. It has one buffer for all partitions, so it cannot wait for
 * the partition that is behind. It also emits aborted records if one fetch holds two aborted transactions of a
 * producer.
 */
export class Fetcher {
  private readonly parts: FetcherParts;
  private readonly busyBrokers = new Set<string>();
  private readonly failingBrokers = new Set<string>();
  private partitions: Partition[] = [];
  private pass: ReadPass | undefined;
  private partitionBytes = 0;
  private pollTimer: NodeJS.Timeout | undefined;

  constructor(parts: FetcherParts) {
    this.parts = parts;
  }

  /** Whether records are buffered, or more are waiting on a broker. It is false while any broker is failing. */
  get hasBacklog(): boolean {
    return (
      this.failingBrokers.size === 0 && this.partitions.some(({ hasRecord, mayHaveMore }) => hasRecord || mayHaveMore)
    );
  }

  /**
   * True while a backlog of several partitions is being read, so that unread records may be older than emitted ones.
   */
  get isBehind(): boolean {
    return this.pass !== undefined;
  }

  get quietMs(): number {
    return this.partitions.reduce((least, { quiet }) => Math.min(least, quiet.ms), Infinity);
  }

  assign(positions: PositionMap): void {
    this.partitions = Array.from(positions, ([key, position]) => new Partition(key, position));
    this.beginPass();
    const { min, max } = PARTITION_BUFFER_BYTES;
    this.partitionBytes = Math.min(max, Math.max(min, Math.floor(TOTAL_BUFFER_BYTES / positions.size)));
    this.fetchMore();
  }

  /**
   * Fills `batch`, and returns the positions that have moved. Partitions are merged by timestamp, because a partition that
   * ran ahead on a backlog would make the records of the others late for their windows.
   */
  take(batch: TupleBatch): PositionMap {
    for (let countBefore = -1; batch.count > countBefore && !batch.isFull; ) {
      countBefore = batch.count;
      const latestTime = Math.min(this.oldestTime() + MAX_SKEW_MS, this.pass?.lastTime ?? Infinity);
      for (const partition of this.partitions) {
        for (; partition.hasRecord && partition.timestamp <= latestTime && !batch.isFull; partition.advance()) {
          batch.add(partition);
          partition.recordsEnd = partition.offset + 1;
        }
      }
      if (batch.count > countBefore) this.pass?.onTaken(latestTime);
    }
    const oldest = this.oldestTime();
    if (oldest === Infinity || oldest > (this.pass?.lastTime ?? Infinity)) this.pass = undefined;
    else if (!this.pass) this.beginPass();
    // Under steady traffic no fetch is empty, so a partition is also quiet once its last fetched record is taken.
    for (const { hasRecord, mayHaveMore, quiet } of this.partitions) {
      if (!hasRecord && !mayHaveMore && quiet.ms === 0) quiet.sawNothing();
    }
    if (batch.count > 0) this.fetchMore();
    return this.movedPositions();
  }

  private beginPass(): void {
    this.pass = this.partitions.length > 1 ? new ReadPass(this.partitions) : undefined;
  }

  /**
   * Returns the position of each partition that has moved since the last call. A position can move even if no record
   * was taken, for example past the marker that ends a transaction.
   */
  private movedPositions(): PositionMap {
    const moved = new Map<PartitionKey, Position>();
    for (const partition of this.partitions) {
      const { key, topicId, nextOffset, recordsEnd } = partition;
      if (nextOffset === partition.reported.offset) continue;
      partition.reported = { topicId, offset: nextOffset, recordsEnd };
      moved.set(key, partition.reported);
    }
    return moved;
  }

  /**
   * Returns the lowest timestamp of the partitions' next records, or Infinity if all are read to their end. For a
   * partition that has no buffered record but may have more, it uses the timestamp of its last record.
   */
  private oldestTime(): number {
    let oldest = Number.POSITIVE_INFINITY;
    for (const { hasRecord, mayHaveMore, timestamp } of this.partitions) {
      if (hasRecord || mayHaveMore) oldest = Math.min(oldest, timestamp);
    }
    return oldest;
  }

  private fetchMore(isPoll = false): void {
    const { cluster, retryWait, onFault } = this.parts;
    if (cluster.isClosed) return;
    const byLeader = groupBy(this.partitions, ({ key }) => cluster.leaderOf(key));
    const leaders = new Set(Array.from(byLeader.keys(), nameOf));
    // If a failing broker no longer leads any of these partitions, its outage no longer matters.
    for (const name of this.failingBrokers) {
      if (!leaders.has(name) && this.failingBrokers.delete(name)) retryWait.succeeded(name);
    }
    for (const [address, partitions] of byLeader) {
      if (this.busyBrokers.has(nameOf(address))) continue;
      const wanted = partitions.filter(
        ({ bufferedBytes, isFetching }) => bufferedBytes < this.partitionBytes && !isFetching,
      );
      if (wanted.length === 0) continue;
      // The broker may wait for new records only if the fetch covers all its partitions. Otherwise the wait would delay
      // the next fetch of the partitions that were left out.
      const mayWait = wanted.length === partitions.length;
      if (mayWait || isPoll || wanted.some(({ mayHaveMore }) => mayHaveMore)) {
        this.fetch(address, wanted, mayWait ? LONG_POLL_MS : 0).catch(onFault);
      } else this.pollSoon();
    }
  }

  private pollSoon(): void {
    this.pollTimer ??= setTimeout(() => {
      this.pollTimer = undefined;
      this.fetchMore(true);
    }, SHORT_POLL_MS).unref();
  }

  private async fetch(address: Address | undefined, wanted: Partition[], waitMs: number): Promise<void> {
    const { retryWait, onChange } = this.parts;
    const name = nameOf(address);
    this.busyBrokers.add(name);
    for (const partition of wanted) partition.isFetching = true;
    wanted.sort((one, other) => Number(one.hasRecord) - Number(other.hasRecord));
    try {
      if (!address) throw new Error(`${wanted[0].key} has no leader`);
      await this.accept(wanted, await this.request({ address, purpose: "data" }, wanted, waitMs));
      this.failingBrokers.delete(name);
      retryWait.succeeded(name);
    } catch (error) {
      // These partitions may have records that cannot be fetched now. Marking them holds back the newer records of
      // other partitions, so that the unfetched records are not late in event time.
      for (const partition of wanted) {
        partition.mayHaveMore = true;
        partition.quiet.end();
      }
      this.failingBrokers.add(name);
      onChange();
      await retryWait.before(name, error);
    }
    for (const partition of wanted) partition.isFetching = false;
    this.busyBrokers.delete(name);
    this.fetchMore();
    onChange();
  }

  /**
   * Sends one Fetch request and returns the response. It fails if a topic was deleted and made again. The retry then
   * refreshes the metadata, from which the consumer learns of the new topic.
   */
  private async request(route: Route, wanted: readonly Partition[], waitMs: number): Promise<FetchResponse> {
    const { cluster } = this.parts;
    const hasTopicIds = wanted.every(({ topicId }) => topicId !== NO_TOPIC_ID);
    const request = { waitMs, totalBytes: TOTAL_BUFFER_BYTES, partitionBytes: this.partitionBytes, wanted };
    const response = await cluster.call(route, hasTopicIds ? FETCH : FETCH_BY_NAME, request);
    if (!hasTopicIds || response.usesTopicIds) return response;
    // Kafka 2.8 and 3.0 have topic ids but fetch only by name, so the broker is asked which topics it has just read from.
    const topicIds = new Map(wanted.map(({ topic, topicId }) => [topic, topicId]));
    for (const { name, topicId } of (await cluster.call(route, METADATA, [...topicIds.keys()])).topics) {
      if (topicId !== topicIds.get(name as string)) throw new Error(`the topic ${name} was deleted`);
    }
    return response;
  }

  private async accept(wanted: readonly Partition[], { usesTopicIds, partitions }: FetchResponse): Promise<void> {
    const byKey = new Map(wanted.map((it) => [keyOf(usesTopicIds ? it.topicId : it.topic, it.partition), it]));
    const partitionOf = ({ topic, partition }: FetchedPartition) => byKey.get(keyOf(topic, partition)) as Partition;
    for (const fetched of partitions.filter(({ errorCode }) => errorCode === 0)) {
      const partition = partitionOf(fetched);
      partition.append(fetched);
      partition.endOffset = fetched.endOffset;
      partition.mayHaveMore = partition.fetchOffset < fetched.endOffset;
      if (partition.hasRecord || partition.mayHaveMore) partition.quiet.end();
      else partition.quiet.sawNothing();
    }
    for (const fetched of partitions.filter(({ errorCode }) => errorCode !== 0)) {
      const partition = partitionOf(fetched);
      const error = brokerError(fetched.errorCode, `${partition.key} cannot be fetched`);
      if (idOf(error) !== "OFFSET_OUT_OF_RANGE") throw error;
      await this.skipMissingRecords(partition);
    }
  }

  private async skipMissingRecords(partition: Partition): Promise<void> {
    const { cluster, context } = this.parts;
    const { key, fetchOffset } = partition;
    const oldest = (await listOffsets(cluster, "earliest", [key])).get(key) as number;
    const cause =
      oldest > fetchOffset
        ? `offsets ${fetchOffset} to ${oldest - 1} of ${key} were deleted before they were read`
        : `${key} ends before offset ${fetchOffset}, so it was truncated, or deleted and made again`;
    if (!context.options.skip_missing) {
      throw fatal(`cannot carry on: ${cause}. Set skip_missing: true to go on from offset ${oldest}`);
    }
    // The buffered records must be emitted first, so this fetch is tried again later.
    if (partition.hasRecord) throw new Error(cause);
    context.log("warn", context.label, `${cause}; going on from offset ${oldest}`);
    partition.seek(oldest);
    partition.recordsEnd = Math.min(partition.recordsEnd, oldest);
    partition.mayHaveMore = true;
  }
}

function nameOf(address: Address | undefined): string {
  return address ? addressText(address) : NO_LEADER;
}
