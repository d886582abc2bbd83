import { backoff } from "../../engine/limits.ts";
import type { BuiltinContext } from "../builtin.ts";
import type { Cluster } from "./cluster.ts";
import { describe, throwIfFatal } from "./errors.ts";

const BACKOFF_MS = [50, 1000] as const;
/** The first retries are not logged. They are enough when a leader has moved or the broker has closed an idle connection. */
const UNLOGGED_TRIES = 5;

/**
 * The backoff for a task's operations, such as fetching from one broker. It logs once when Kafka becomes unavailable, and
 * once when all operations succeed again.
 */
export class Outage {
  private readonly context: BuiltinContext;
  private readonly cluster: Cluster;
  private readonly failures = new Map<string, number>();
  private wasLogged = false;

  constructor(context: BuiltinContext, cluster: Cluster) {
    this.context = context;
    this.cluster = cluster;
  }

  /** Waits and refreshes the metadata before `operation` is tried again. Rejects if a retry cannot fix the error. */
  async waitToRetry(operation: string, error: unknown): Promise<void> {
    if (this.cluster.isClosed) return;
    throwIfFatal(error);
    const tries = this.failures.get(operation) ?? 0;
    this.failures.set(operation, tries + 1);
    if (tries >= UNLOGGED_TRIES && !this.wasLogged) {
      this.wasLogged = true;
      this.context.log("warn", this.context.label, `Kafka is unavailable: ${describe(error)}; trying until it is back`);
    }
    await this.cluster.pause(backoff(BACKOFF_MS, tries));
    await this.cluster.refresh().catch(throwIfFatal);
  }

  succeeded(operation: string): void {
    this.failures.delete(operation);
    if (!this.wasLogged || this.failures.size > 0) return;
    this.wasLogged = false;
    this.context.log("info", this.context.label, "Kafka is back");
  }
}
