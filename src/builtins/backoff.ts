import { setTimeout as sleep } from "node:timers/promises";
import { backoff } from "../base/backoff.ts";
import { duration } from "../base/number-text.ts";
import type { BuiltinContext } from "./builtin.ts";
import { ServiceError } from "./service-error.ts";

export interface BackoffPolicy {
  /** The wait after the first failure, and the longest wait. The wait doubles with each further failure. */
  readonly waitMs: readonly [first: number, longest: number];
  /** How many failures in a row are retried without a warning. */
  readonly silentFailures: number;
}

/**
 * The waits between tries of a web service. Such a service usually belongs to someone else, so in a long outage it is
 * tried only twice a minute.
 */
export const WEB_BACKOFF: BackoffPolicy = { waitMs: [250, 30_000], silentFailures: 0 };
/**
 * The waits between tries of a database. They are short, because a Redis consumer must reconnect within a few seconds,
 * or the other consumers of its group treat it as dead.
 */
export const DATABASE_BACKOFF: BackoffPolicy = { waitMs: [100, 1000], silentFailures: 0 };
/**
 * The waits between tries of Kafka. The first failures cause no warning, because a few are normal, for example when a
 * partition's leader moves or a broker closes an idle connection.
 */
export const KAFKA_BACKOFF: BackoffPolicy = { waitMs: [50, 1000], silentFailures: 5 };

/** While `Backoff.retry` waits for its next try, it checks this often whether the built-in has given up. */
const CHECK_MS = 100;

/**
 * Times a built-in's retries during an outage of its service. After each failure the next try waits longer, and never
 * less than the service asked for. The log gets one warning when the outage begins and one line when it ends. A
 * built-in that does one thing at a time calls `attempt` or `retry`. One with several jobs at once, such as a fetch
 * from each Kafka broker, calls `failed` and `succeeded` with the job's name. Its outage ends when all its jobs work
 * again.
 */
export class Backoff {
  private readonly service: string;
  private readonly policy: BackoffPolicy;
  private readonly context: Pick<BuiltinContext, "label" | "log">;
  private readonly hasGivenUp: () => boolean;
  /** The number of failures in a row, for each job whose last try failed. */
  private readonly failures = new Map<string, number>();
  private latestCause: string | undefined;
  private hasWarned = false;
  private retryAt = 0;

  /** `service` is the service's name in messages. `hasGivenUp` tells whether the built-in wants no further try. */
  constructor(
    service: string,
    policy: BackoffPolicy,
    context: Pick<BuiltinContext, "label" | "log">,
    hasGivenUp: () => boolean,
  ) {
    this.service = service;
    this.policy = policy;
    this.context = context;
    this.hasGivenUp = hasGivenUp;
  }

  /** Why the service is unavailable, or undefined if there is no outage. */
  get outage(): string | undefined {
    return this.latestCause;
  }

  /** How long the next try must still wait after the latest failure. */
  get waitMs(): number {
    return Math.max(0, this.retryAt - performance.now());
  }

  /** Repeats `action` until it succeeds, and returns true. Returns false if the built-in gives up first. */
  async retry(action: () => Promise<void>): Promise<boolean> {
    while (!this.hasGivenUp()) {
      if (this.waitMs > 0) await sleep(Math.min(CHECK_MS, this.waitMs));
      else if (await this.attempt(action)) return true;
    }
    return false;
  }

  /**
   * Runs `action` once, and returns true if it succeeds. A temporary ServiceError is recorded as a failure, and the
   * result is false. Every other error is thrown to the caller.
   */
  async attempt(action: () => Promise<void>): Promise<boolean> {
    try {
      await action();
    } catch (error) {
      if (!(error instanceof ServiceError) || error.isPermanent) throw error;
      this.failed(error);
      return false;
    }
    this.succeeded();
    return true;
  }

  /** Records a temporary failure of `job`, and returns how many milliseconds the job must wait before its next try. */
  failed({ message, waitMs: askedMs }: ServiceError, job = ""): number {
    // A built-in that gives up closes its own connection. The failure that this causes is not an outage.
    if (this.hasGivenUp()) return 0;
    const earlierFailures = this.failures.get(job) ?? 0;
    this.failures.set(job, earlierFailures + 1);
    this.latestCause = message;
    if (earlierFailures >= this.policy.silentFailures && !this.hasWarned) {
      this.hasWarned = true;
      const asked = askedMs > 0 ? `, first after the ${duration(askedMs)} that it asks for` : "";
      this.log("warn", `${this.service} is unavailable: ${message}; trying until it is back${asked}`);
    }
    const waitMs = Math.max(askedMs, backoff(this.policy.waitMs, earlierFailures));
    this.retryAt = performance.now() + waitMs;
    return waitMs;
  }

  /** Records that the job works, so its next failure starts again with the shortest wait. */
  succeeded(job = ""): void {
    if (this.failures.delete(job) && this.failures.size === 0) this.reconnected();
  }

  /**
   * Records that the service is reachable again, which ends the outage. The waits between tries keep growing until
   * `succeeded` is called, so a service that accepts each connection and then drops it is tried no more often than one
   * that is down.
   */
  reconnected(): void {
    if (this.hasWarned) this.log("info", `${this.service} is back`);
    this.hasWarned = false;
    this.latestCause = undefined;
  }

  private log(level: "info" | "warn", message: string): void {
    this.context.log(level, this.context.label, message);
  }
}
