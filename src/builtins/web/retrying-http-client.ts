import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { connect } from "node:net";
import { duration } from "../../base/number-text.ts";
import { printable } from "../../base/printable.ts";
import { Backoff, WEB_BACKOFF } from "../backoff.ts";
import type { BuiltinContext } from "../builtin.ts";
import { ServiceError, serviceError } from "../service-error.ts";
import { exchange, headersFor, statusError } from "./client.ts";

/** These statuses mean that the service refuses the body, not that it is unavailable. */
const REFUSALS = [400, 409, 413, 422];
/**
 * With the option `refuses_with_500`, a body counts as refused after this many answers in a row that have status 500
 * and no Retry-After. Fewer such answers may be an outage, so the body is sent again.
 */
const TRIES_ON_500 = 4;
const QUOTED_CHARACTERS = 2000;
/** An answer up to this long is read to its end, so that its connection can be used again. */
const READ_CHARACTERS = 1 << 16;
/** After the run is told to stop, a service that is unavailable gets this long to come back. */
const STOP_GRACE_MS = 5000;

export interface Failure {
  readonly cause: string;
  /** True if the service answered that it will not take this body. It may still take some of the body's tuples. */
  readonly isRefusal: boolean;
}

/** Sends request bodies to one URL, and retries each until the service answers. */
export class RetryingHttpClient {
  readonly origin: string;
  private readonly context: BuiltinContext;
  private readonly url: URL;
  private readonly headers: Record<string, string>;
  private readonly backoff: Backoff;
  private inFlight: AbortController | undefined;
  private isEnded = false;
  private giveUpAt: number | undefined;
  private errorsInARow = 0;

  constructor(context: BuiltinContext, contentType: string) {
    this.context = context;
    this.url = new URL(context.options.url as string);
    this.origin = this.url.origin;
    this.headers = headersFor(context.options, { "content-type": contentType });
    this.backoff = new Backoff(this.origin, WEB_BACKOFF, context, () => this.mustGiveUp());
  }

  /** Checks that the service can be reached. It only opens a connection, since any request might have a side effect. */
  async probe(): Promise<void> {
    const { hostname, port, protocol } = this.url;
    const host = hostname.replace(/^\[|\]$/g, "");
    await this.timed(async (signal) => {
      const socket = connect({ host, port: Number(port || (protocol === "https:" ? 443 : 80)) });
      await once(socket, "connect", { signal }).finally(() => socket.destroy());
    });
  }

  /**
   * Sends a body, and retries during an outage. Returns undefined once the service has confirmed it. Returns a Failure
   * if the service refused it or the run stopped first. Throws on any other error that no retry can fix.
   */
  async deliver(body: Buffer): Promise<Failure | undefined> {
    let refusal: Failure | undefined;
    const isAnswered = await this.backoff.retry(async () => {
      refusal = await this.timed((signal) => this.send(body, signal));
    });
    if (!isAnswered) {
      return { cause: `not delivered to ${this.origin} before the stop: ${this.backoff.outage}`, isRefusal: false };
    }
    this.giveUpAt = undefined;
    return refusal;
  }

  end(): void {
    this.isEnded = true;
    this.inFlight?.abort();
  }

  private mustGiveUp(): boolean {
    if (this.backoff.outage !== undefined && this.context.isStopping())
      this.giveUpAt ??= performance.now() + STOP_GRACE_MS;
    return this.isEnded || performance.now() >= (this.giveUpAt ?? Infinity);
  }

  private async send(body: Buffer, signal: AbortSignal): Promise<Failure | undefined> {
    const method = this.context.options.method as string;
    const response = await exchange(this.url, { method, headers: this.headers, body, signal });
    const status = response.statusCode as number;
    const answerText = await startOf(response);
    const error = statusError(response, this.url);
    const isBare500 = status === 500 && response.headers["retry-after"] === undefined;
    this.errorsInARow = isBare500 ? this.errorsInARow + 1 : 0;
    if (status >= 200 && status < 300) return undefined;
    if (isBare500 && !this.context.options.refuses_with_500) {
      throw new ServiceError(`${error.message} (if it answers so to a bad tuple, set "refuses_with_500")`, false);
    }
    if (!REFUSALS.includes(status) && this.errorsInARow < TRIES_ON_500) throw error;
    const { pathname } = this.url;
    // The answer is quoted whole or not at all. If it were shortened, a secret could be cut in two, and would then not
    // be recognised and hidden.
    const quote =
      answerText.length > QUOTED_CHARACTERS
        ? ""
        : printable(pathname === "/" ? answerText : answerText.replaceAll(pathname, "/…"));
    return { cause: `${this.origin} refused it with ${status}${quote && `: ${quote}`}`, isRefusal: true };
  }

  private async timed<Result>(action: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const timeoutMs = this.context.options.timeout as number;
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), timeoutMs);
    this.inFlight = controller;
    try {
      return await action(controller.signal);
    } catch (error) {
      if (!controller.signal.aborted) throw serviceError(error);
      throw new ServiceError(`it did not answer within ${duration(timeoutMs)}`, false);
    } finally {
      clearTimeout(timer);
    }
  }
}

/**
 * Reads the start of an answer's body. The status has already decided the result, so a body that is too long or breaks
 * off is not an error.
 */
async function startOf(response: IncomingMessage): Promise<string> {
  let text = "";
  try {
    for await (const chunk of response.setEncoding("utf8")) {
      text += chunk;
      if (text.length > READ_CHARACTERS) break;
    }
  } catch {}
  return text.trim();
}
