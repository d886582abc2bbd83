import { printable } from "../../base/printable.ts";
import { Backoff, DATABASE_BACKOFF } from "../backoff.ts";
import type { BuiltinContext } from "../builtin.ts";
import { EndingError } from "../serial-task.ts";
import { ServiceError } from "../service-error.ts";

export const CONNECT_TIMEOUT_MS = 5000;

export interface Connection {
  open(): Promise<void>;
  /** Closes the connection at once. Every command that is waiting for a reply is rejected. */
  destroy(): void;
}

export interface Database<Session extends Connection> {
  /** The database's name in messages, such as "Redis at localhost:6379". */
  readonly title: string;
  connection(): Promise<Session>;
  explain(error: unknown): ServiceError;
}

/** One connection to a database, which is opened again, with backoff, whenever it is lost. */
export class ReconnectingClient<Session extends Connection> {
  readonly title: string;
  private readonly database: Database<Session>;
  private readonly backoff: Backoff;
  private session: Session | undefined;
  private hasWorked = false;
  private isClosed = false;

  constructor(database: Database<Session>, context: BuiltinContext) {
    this.database = database;
    this.title = database.title;
    this.backoff = new Backoff(this.title, DATABASE_BACKOFF, context, () => this.isClosed);
  }

  /** Why the database is unavailable, or undefined if there is no outage. */
  get outage(): string | undefined {
    return this.backoff.outage;
  }

  /** Whether the wait after the latest failure is still going on. */
  get isBackingOff(): boolean {
    return this.backoff.waitMs > 0;
  }

  /**
   * Runs `job` once, and returns whether it succeeded. Throws if the failure is permanent. Also throws if no job has
   * succeeded on this client yet, since a wrong address is then more likely than an outage.
   */
  attempt(job: (session: Session) => Promise<void>): Promise<boolean> {
    return this.backoff.attempt(() => this.run(job));
  }

  /** Repeats `job` until it succeeds, and returns true. Returns false if the client is closed first. */
  retry(job: (session: Session) => Promise<void>): Promise<boolean> {
    return this.backoff.retry(() => this.run(job));
  }

  close(): void {
    this.isClosed = true;
    this.disconnect();
  }

  private async run(job: (session: Session) => Promise<void>): Promise<void> {
    try {
      await job(this.session ?? (await this.connect()));
      this.hasWorked = true;
    } catch (error) {
      this.disconnect();
      throw this.isClosed ? new ServiceError("the connection was closed", false) : this.classify(error);
    }
  }

  private async connect(): Promise<Session> {
    const session = await this.database.connection();
    if (!this.isClosed) {
      this.session = session;
      await session.open();
    }
    if (this.isClosed) throw new Error("the client was closed while it was connecting");
    return session;
  }

  private disconnect(): void {
    this.session?.destroy();
    this.session = undefined;
  }

  /** Converts an error to a ServiceError if it is temporary, and to an EndingError if it must end the run. */
  private classify(error: unknown): Error {
    if (error instanceof EndingError) return error;
    const { message, isPermanent } = this.database.explain(error);
    const cause = printable(message);
    if (isPermanent) return new EndingError("fatal", `could not use ${this.title}: ${cause}`);
    if (this.hasWorked) return new ServiceError(cause, false);
    return new EndingError("fatal", `could not reach ${this.title}: ${cause}. Check "url", and that the server is up`);
  }
}
