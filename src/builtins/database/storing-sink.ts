import { duration } from "../../base/number-text.ts";
import type { Answer, Request, TaskEvents, TuplesRequest } from "../../model/task.ts";
import type { BuiltinContext } from "../builtin.ts";
import { SerialTask } from "../serial-task.ts";
import { type Connection, type Database, ReconnectingClient } from "./reconnecting-client.ts";

/**
 * A write that is not confirmed within this time causes a warning. If the run was told to stop, the write is given up.
 */
const SLOW_WRITE_MS = 10_000;
const CHECK_MS = 250;

/** A sink that waits for its database through any outage, until the run is told to stop. */
export abstract class StoringSink<Session extends Connection> extends SerialTask {
  protected readonly context: BuiltinContext;
  private readonly client: ReconnectingClient<Session>;
  private readonly slowWriteTimer = setInterval(() => this.checkSlowWrite(), CHECK_MS);
  private writingSince: number | undefined;
  private isSlow = false;
  /** Why the sink gave up on the database. Once this is set, every tuple fails with this reason. */
  private whyGivenUp: string | undefined;

  constructor(context: BuiltinContext, events: TaskEvents, database: Database<Session>) {
    super(events);
    this.context = context;
    this.client = new ReconnectingClient(database, context);
  }

  /** Runs once when the sink starts, and makes every check of the database that needs no tuples. */
  protected abstract prepare(session: Session): Promise<void>;
  /** Stores a batch. It must ack or fail each tuple, by calling `write` or `refuse`. */
  protected abstract store(request: TuplesRequest): Promise<void>;

  protected get failure(): string {
    return `could not write to ${this.client.title}`;
  }

  protected async open(): Promise<void> {
    await this.client.attempt((session) => this.prepare(session));
  }

  protected async handle(request: Request): Promise<Answer> {
    if (request.command === "tuples") await this.store(request);
    return {};
  }

  protected async release(): Promise<void> {
    clearInterval(this.slowWriteTimer);
    this.client.close();
  }

  /**
   * Writes the `count` tuples from `id` on, by repeating `job` until the database answers. If `job` returns undefined,
   * the tuples are acked. If it returns why the database refused them, this method returns that reason, and the caller
   * must settle them. If the sink gives up on the database first, the tuples are failed.
   */
  protected async write(
    id: number,
    count: number,
    job: (session: Session) => Promise<string | undefined>,
  ): Promise<string | undefined> {
    let refusal: string | undefined;
    this.writingSince = performance.now();
    const isAnswered = await this.client.retry(async (session) => {
      refusal = await job(session);
    });
    this.writingSince = undefined;
    if (this.isEnding) return undefined;
    if (!isAnswered) this.events.fail([id, count], this.whyGivenUp);
    else if (refusal === undefined) this.events.ack([id, count]);
    if (isAnswered && this.isSlow) this.context.log("info", this.context.label, `${this.client.title} has answered`);
    this.isSlow = false;
    return refusal;
  }

  protected refuse(id: number, count: number, reason: string): void {
    if (!this.isEnding) this.events.fail([id, count], reason);
  }

  private checkSlowWrite(): void {
    if (this.writingSince === undefined || performance.now() - this.writingSince < SLOW_WRITE_MS) return;
    const { title, outage } = this.client;
    const { label, log } = this.context;
    const cause = outage ?? `it has not answered for ${duration(SLOW_WRITE_MS)}`;
    if (this.context.isStopping() && this.whyGivenUp === undefined) {
      this.whyGivenUp = `the run was stopped before ${title} confirmed this: ${cause}`;
      log("warn", label, `gave up on ${title}, so the tuples that it has not confirmed become dead letters`);
      this.client.close();
    } else if (outage === undefined && !this.isSlow) {
      this.isSlow = true;
      log("warn", label, `is held up by ${title}: ${cause}`);
    }
  }
}
