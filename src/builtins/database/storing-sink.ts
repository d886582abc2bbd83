import type { Answer, Request, TaskEvents, TuplesRequest } from "../../engine/task.ts";
import { duration } from "../../engine/words.ts";
import type { BuiltinContext } from "../builtin.ts";
import { SerialTask } from "../serial-task.ts";
import { type Connection, type Database, Link } from "./link.ts";

/** A write that is unconfirmed for this long draws a warning, and is given up if the run was told to stop. */
const PATIENCE_MS = 10_000;
const WATCH_MS = 250;

/** A sink that waits for its database through any outage, until the run is told to stop. */
export abstract class StoringSink<Session extends Connection> extends SerialTask {
  protected readonly context: BuiltinContext;
  private readonly link: Link<Session>;
  private readonly watchdog = setInterval(() => this.watch(), WATCH_MS);
  private writingSince: number | undefined;
  private isSlow = false;
  /** Once this is set, every tuple fails with it. */
  private whyGivenUp: string | undefined;

  constructor(context: BuiltinContext, events: TaskEvents, database: Database<Session>) {
    super(events);
    this.context = context;
    this.link = new Link(database, context);
  }

  /** Checks at the start what can be checked without tuples. */
  protected abstract prepare(session: Session): Promise<void>;
  /** Acks or fails each tuple, by way of `write` and `refuse`. */
  protected abstract store(request: TuplesRequest): Promise<void>;

  protected get failure(): string {
    return `could not write to ${this.link.title}`;
  }

  protected async open(): Promise<void> {
    await this.link.attempt((session) => this.prepare(session));
  }

  protected async handle(request: Request): Promise<Answer> {
    if (request.command === "tuples") await this.store(request);
    return {};
  }

  protected async release(): Promise<void> {
    clearInterval(this.watchdog);
    this.link.close();
  }

  /** Repeats `job` until the database answers, and acks these tuples unless `job` gives a reason, which is returned. */
  protected async write(
    id: number,
    count: number,
    job: (session: Session) => Promise<string | undefined>,
  ): Promise<string | undefined> {
    let refusal: string | undefined;
    this.writingSince = performance.now();
    const isAnswered = await this.link.retry(async (session) => {
      refusal = await job(session);
    });
    this.writingSince = undefined;
    if (this.isEnding) return undefined;
    if (!isAnswered) this.events.fail([id, count], this.whyGivenUp);
    else if (refusal === undefined) this.events.ack([id, count]);
    if (isAnswered && this.isSlow) this.context.log("info", this.context.label, `${this.link.title} has answered`);
    this.isSlow = false;
    return refusal;
  }

  protected refuse(id: number, count: number, reason: string): void {
    if (!this.isEnding) this.events.fail([id, count], reason);
  }

  private watch(): void {
    if (this.writingSince === undefined || performance.now() - this.writingSince < PATIENCE_MS) return;
    const { title, outage } = this.link;
    const { label, log } = this.context;
    const cause = outage ?? `it has not answered for ${duration(PATIENCE_MS)}`;
    if (this.context.isStopping() && this.whyGivenUp === undefined) {
      this.whyGivenUp = `the run was stopped before ${title} confirmed this: ${cause}`;
      log("warn", label, `gave up on ${title}, so the tuples that it has not confirmed become dead letters`);
      this.link.close();
    } else if (outage === undefined && !this.isSlow) {
      this.isSlow = true;
      log("warn", label, `is held up by ${title}: ${cause}`);
    }
  }
}
