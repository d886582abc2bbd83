import { Backoff, KAFKA_BACKOFF } from "../backoff.ts";
import type { BuiltinContext } from "../builtin.ts";
import { ServiceError } from "../service-error.ts";
import type { Cluster } from "./cluster.ts";
import { describe, throwIfFatal } from "./errors.ts";

/** Waits, with backoff, before a task retries a failed Kafka operation, such as a fetch from one broker. */
export class RetryWait {
  private readonly cluster: Cluster;
  private readonly backoff: Backoff;

  constructor(context: BuiltinContext, cluster: Cluster) {
    this.cluster = cluster;
    this.backoff = new Backoff("Kafka", KAFKA_BACKOFF, context, () => cluster.isClosed);
  }

  /** Waits and refreshes the metadata before `operation` is tried again. Rejects if a retry cannot fix the error. */
  async before(operation: string, error: unknown): Promise<void> {
    if (this.cluster.isClosed) return;
    throwIfFatal(error);
    await this.cluster.pause(this.backoff.failed(new ServiceError(describe(error), false), operation));
    await this.cluster.refresh().catch(throwIfFatal);
  }

  succeeded(operation: string): void {
    this.backoff.succeeded(operation);
  }
}
