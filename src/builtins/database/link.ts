import { backoff, PROBE_BACKOFF_MS } from "../../engine/limits.ts";
import { printable } from "../../printable.ts";
import type { BuiltinContext } from "../builtin.ts";
import { EndingError } from "../serial-task.ts";
import type { ServiceError } from "../service-error.ts";

export const CONNECT_TIMEOUT_MS = 5000;

export interface Connection {
  open(): Promise<void>;
  /** Ends it at once, which rejects whatever waits for it. */
  destroy(): void;
}

export interface Database<Session extends Connection> {
  /** "Redis at localhost:6379". */
  readonly title: string;
  connection(): Promise<Session>;
  explain(error: unknown): ServiceError;
}

/** One connection to a database, made anew with backoff when it is lost. It tells of each outage once. */
export class Link<Session extends Connection> {
  readonly title: string;
  /** Why the database is away, while it is. */
  outage: string | undefined;
  private readonly database: Database<Session>;
  private readonly context: BuiltinContext;
  private session: Session | undefined;
  private hasWorked = false;
  private isClosed = false;
  private setbacks = 0;
  private retryAt = 0;

  constructor(database: Database<Session>, context: BuiltinContext) {
    this.database = database;
    this.title = database.title;
    this.context = context;
  }

  /** How long to leave the database alone. */
  get waitMs(): number {
    return Math.max(0, this.retryAt - performance.now());
  }

  /** Runs `job` once, and says whether that worked. It throws what no retry can mend, and any failure of the first job. */
  async attempt(job: (session: Session) => Promise<void>): Promise<boolean> {
    try {
      if (!this.session) {
        const session = await this.database.connection();
        if (this.isClosed) return false;
        this.session = session;
        await session.open();
      }
      if (this.isClosed) return false;
      await job(this.session);
    } catch (error) {
      this.drop();
      if (!this.isClosed) this.noteFailure(error);
      return false;
    }
    if (this.outage !== undefined) this.context.log("info", this.context.label, `${this.title} is back`);
    this.outage = undefined;
    this.hasWorked = true;
    this.setbacks = 0;
    return true;
  }

  close(): void {
    this.isClosed = true;
    this.drop();
  }

  private drop(): void {
    this.session?.destroy();
    this.session = undefined;
  }

  private noteFailure(error: unknown): void {
    if (error instanceof EndingError) throw error;
    const { message, isLasting } = this.database.explain(error);
    const cause = printable(message);
    if (isLasting) throw new EndingError("fatal", `could not use ${this.title}: ${cause}`);
    if (!this.hasWorked) {
      throw new EndingError("fatal", `could not reach ${this.title}: ${cause}. Check "url", and that the server is up`);
    }
    if (this.outage === undefined) {
      this.context.log("warn", this.context.label, `${this.title} is unavailable: ${cause}; trying until it is back`);
    }
    this.outage = cause;
    this.retryAt = performance.now() + backoff(PROBE_BACKOFF_MS, this.setbacks++);
  }
}
