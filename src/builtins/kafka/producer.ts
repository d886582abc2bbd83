import type { CompressionAlgorithmValue } from "@platformatic/kafka";
import type { TaskEvents, TuplesRequest } from "../../model/task.ts";
import type { BuiltinContext } from "../builtin.ts";
import { contentSize, writeBatch } from "./batch-writer.ts";
import { Cluster } from "./cluster.ts";
import { brokerError, describe, fatal, idOf } from "./errors.ts";
import type { Address } from "./options.ts";
import { groupBy, keyOf } from "./partition-list.ts";
import { type PartitionBatch, PRODUCE } from "./produce-api.ts";
import { type OutgoingRecord, RecordMaker } from "./record-maker.ts";
import { RetryWait } from "./retry-wait.ts";
import { INIT_PRODUCER_ID, type Sequence, Sequences } from "./sequences.ts";

/** The size limit of a batch of several records. It is well below the 1 MB that a broker accepts by default. */
const BATCH_BYTES = 512 * 1024;
const RECORD_OVERHEAD_BYTES = 10;
/**
 * The largest record that the sink sends. A request over the broker's own limit, 100 MiB by default, would make the
 * broker close the connection without a reason.
 */
const MAX_RECORD_BYTES = 64 * 1024 * 1024;
/** How long a run that is stopping waits for Kafka to come back. */
const STOP_TIMEOUT_MS = 10_000;
/** These errors mean that a record in the batch is at fault. */
const RECORD_ERRORS = ["MESSAGE_TOO_LARGE", "RECORD_LIST_TOO_LARGE", "INVALID_RECORD"];
/** These errors mean that the broker has forgotten the producer's earlier batches, for example because they expired. */
const SEQUENCE_ERRORS = ["OUT_OF_ORDER_SEQUENCE_NUMBER", "UNKNOWN_PRODUCER_ID", "INVALID_PRODUCER_EPOCH"];
const OPERATION = "produce";

/** The records of one partition that the broker has not yet confirmed, in order. */
interface Backlog {
  readonly partition: number;
  readonly records: OutgoingRecord[];
  /** The most records in the next batch. Each refusal of a batch halves it, until the record at fault is alone. */
  maxBatchRecords: number;
  /** The batch of the first records. It is sent again unchanged until the broker says whether it has stored it. */
  batch?: Batch;
}

interface Batch extends PartitionBatch {
  readonly count: number;
  readonly sequence: Sequence;
}

/**
 * Writes tuples to a topic. Each partition has at most one batch in flight, and each batch has a sequence number, by
 * which the broker detects a repeated or late request. Records are therefore stored once and in order. The library's
 * `Producer` is not used. If the broker refuses one partition of a request, that class does not advance the sequence
 * numbers of the other partitions, so the broker can drop their next batches as duplicates.
 */
export class Producer {
  private readonly context: BuiltinContext;
  private readonly events: TaskEvents;
  private readonly topic: string;
  private readonly cluster: Cluster;
  private readonly retryWait: RetryWait;
  private readonly sequences: Sequences;
  private readonly maker: RecordMaker;
  private readonly failedIds = new Set<number>();

  constructor(context: BuiltinContext, events: TaskEvents) {
    this.context = context;
    this.events = events;
    this.topic = context.options.topic as string;
    this.cluster = new Cluster(context.options, [this.topic]);
    this.retryWait = new RetryWait(context, this.cluster);
    this.sequences = new Sequences(this.cluster);
    this.maker = new RecordMaker(context.options, (id, reason) => this.fail(id, reason));
  }

  open(): Promise<void> {
    return this.cluster.open([PRODUCE, INIT_PRODUCER_ID]);
  }

  close(): void {
    this.cluster.close();
  }

  /** Resolves when each tuple of these consecutive requests has been acked or failed. */
  async write(requests: readonly TuplesRequest[]): Promise<void> {
    const { cluster } = this;
    // A failure can be ignored here. If Kafka is unavailable, the delivery below reports it.
    if (cluster.isMetadataOld) cluster.refresh().catch(() => {});
    this.failedIds.clear();
    const partitionCount = cluster.partitionCount(this.topic);
    const records = requests.flatMap((request) => this.maker.make(request, partitionCount));
    const backlogs = Array.from(
      groupBy(records, ({ partition }) => partition),
      ([partition, records]) => ({ partition, records, maxBatchRecords: records.length }),
    );
    await this.deliver(backlogs, partitionCount);
    if (!cluster.isClosed) this.ackAllButFailed(requests);
  }

  private async deliver(backlogs: readonly Backlog[], partitionCount: number): Promise<void> {
    const { cluster, retryWait } = this;
    const remaining = () => backlogs.filter(({ records }) => records.length > 0);
    let stopTimeLeftMs = STOP_TIMEOUT_MS;
    while (remaining().length > 0 && !cluster.isClosed) {
      const startedAt = performance.now();
      try {
        if (cluster.partitionCount(this.topic) < partitionCount) this.failMisplaced(remaining());
        else await this.sendToLeaders(remaining());
      } catch (error) {
        await retryWait.before(OPERATION, error);
        if (this.context.isStopping()) stopTimeLeftMs -= performance.now() - startedAt;
        if (stopTimeLeftMs > 0) continue;
        const count = remaining().reduce((sum, { records }) => sum + records.length, 0);
        throw fatal(
          `gave up on Kafka as the run stopped: ${describe(error)}. ${count} records, and the tuples behind them, ` +
            `were not delivered to ${this.topic}; a run that resumes sends them again`,
        );
      }
    }
    retryWait.succeeded(OPERATION);
  }

  /** Sends one batch of each backlog. It waits for every broker before it throws, so that nothing stays in flight. */
  private async sendToLeaders(backlogs: readonly Backlog[]): Promise<void> {
    await this.sequences.prepare();
    const byLeader = groupBy(backlogs, ({ partition }) => this.cluster.leaderOf(keyOf(this.topic, partition)));
    const outcomes = await Promise.allSettled(Array.from(byLeader, ([address, some]) => this.send(address, some)));
    const failure = outcomes.find((outcome) => outcome.status === "rejected");
    if (failure) throw failure.reason;
  }

  private async send(address: Address | undefined, backlogs: readonly Backlog[]): Promise<void> {
    if (!address) throw new Error(`${keyOf(this.topic, backlogs[0].partition)} has no leader`);
    for (const backlog of backlogs) backlog.batch ??= this.nextBatch(backlog);
    const batches = backlogs.flatMap(({ batch }) => batch ?? []);
    if (batches.length === 0) return;
    const { responses } = await this.cluster.call({ address, purpose: "data" }, PRODUCE, this.topic, batches);
    let failure: Error | undefined;
    for (const { index, errorCode, errorMessage, recordErrors } of responses[0].partitionResponses) {
      const backlog = backlogs.find(({ partition }) => partition === index) as Backlog;
      const message = recordErrors[0]?.batchIndexErrorMessage ?? errorMessage;
      const error = errorCode === 0 ? undefined : brokerError(errorCode, message);
      if (!error || idOf(error) === "DUPLICATE_SEQUENCE_NUMBER") this.onStored(backlog);
      else if (RECORD_ERRORS.includes(idOf(error) ?? "")) this.onRefused(backlog, error);
      else {
        if (SEQUENCE_ERRORS.includes(idOf(error) ?? "")) this.restartSequence(backlog);
        failure = error;
      }
    }
    if (failure) throw failure;
  }

  private onStored(backlog: Backlog): void {
    const { partition, sequence, count } = backlog.batch as Batch;
    this.sequences.advance(partition, sequence, count);
    backlog.records.splice(0, count);
    backlog.maxBatchRecords = Math.max(backlog.maxBatchRecords, 2 * count);
    backlog.batch = undefined;
  }

  /**
   * Handles a batch that the broker refused because of a record. A single record's tuple is failed, and a larger batch
   * is sent again in halves. The broker has stored nothing of it, so the next batch gets the same sequence number.
   */
  private onRefused(backlog: Backlog, error: Error): void {
    const { count } = backlog.batch as Batch;
    backlog.batch = undefined;
    if (count > 1) backlog.maxBatchRecords = count >> 1;
    else this.failFirst(backlog, `Kafka refused its record for ${this.topic}: ${describe(error)}`);
  }

  private restartSequence(backlog: Backlog): void {
    this.sequences.reset(backlog.partition);
    backlog.batch = undefined;
  }

  private nextBatch(backlog: Backlog): Batch | undefined {
    const { partition, records, maxBatchRecords } = backlog;
    let size = contentSize(records[0]);
    if (size > MAX_RECORD_BYTES) {
      this.failFirst(backlog, `its record has ${size} bytes, and the limit is ${MAX_RECORD_BYTES >> 20} MiB`);
      return undefined;
    }
    let count = 1;
    for (; count < Math.min(maxBatchRecords, records.length); count++) {
      size += contentSize(records[count]) + RECORD_OVERHEAD_BYTES;
      if (size > BATCH_BYTES) break;
    }
    const sequence = this.sequences.next(partition);
    const compression = this.context.options.compression as CompressionAlgorithmValue;
    return { partition, count, sequence, bytes: writeBatch(records.slice(0, count), compression, sequence) };
  }

  /**
   * Fails the tuples of all these records, because the topic was made again with fewer partitions after their
   * partitions were chosen. A retry of a tuple chooses its partition again.
   */
  private failMisplaced(backlogs: readonly Backlog[]): void {
    for (const backlog of backlogs) {
      for (const { id } of backlog.records.splice(0))
        this.fail(id, `${this.topic} was made again with fewer partitions`);
      this.restartSequence(backlog);
    }
  }

  private failFirst({ records }: Backlog, reason: string): void {
    this.fail((records.shift() as OutgoingRecord).id, reason);
  }

  private fail(id: number, reason: string): void {
    this.failedIds.add(id);
    if (!this.cluster.isClosed) this.events.fail([id, 1], reason);
  }

  private ackAllButFailed(requests: readonly TuplesRequest[]): void {
    const last = requests[requests.length - 1];
    const ids: number[] = [];
    let start = requests[0].id;
    for (const end of [...this.failedIds, last.id + last.count].sort((one, other) => one - other)) {
      if (end > start) ids.push(start, end - start);
      start = end + 1;
    }
    if (ids.length > 0) this.events.ack(ids);
  }
}
