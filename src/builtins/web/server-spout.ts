import type { IncomingMessage, ServerResponse } from "node:http";
import { causeOf } from "../../base/cause-of.ts";
import { duration } from "../../base/number-text.ts";
import { MIB } from "../../base/sizes.ts";
import { BATCH_BYTES } from "../../model/limits.ts";
import type { Answer, Request, TaskEvents } from "../../model/task.ts";
import { byteSize } from "../../values/rows.ts";
import type { BuiltinContext } from "../builtin.ts";
import { EndingError } from "../serial-task.ts";
import { checkAccess, isLoopback } from "./access-control.ts";
import { type Call, CallQueue, type QueuedCall } from "./call-queue.ts";
import { type Listening, listen } from "./listener.ts";
import { PushSpout } from "./push-spout.ts";
import { Rejection, reject, TRY_AGAIN } from "./responses.ts";

/** The most bytes that the bodies of all unfinished requests may hold together. */
const HELD_BYTES = 64 * MIB;

const INACTIVE = "the topology is paused or stopping";

/** What differs between the `http` and `drpc` spouts: which requests they serve, and how they turn one into tuples. */
export interface Service {
  readonly path: string;
  readonly isPrefix: boolean;
  readonly methods: readonly string[];
  /**
   * Converts a request to a call. Throws a Rejection if the request is bad, and returns undefined if it has answered
   * the request itself.
   */
  accept(request: IncomingMessage, body: Buffer, response: ServerResponse): Call | undefined;
}

/** One request's share of the limits on unfinished requests and their bytes. */
interface Reservation {
  bytes: number;
  release(): void;
}

/** A spout that makes tuples of HTTP requests. It takes all of a request's tuples or none. */
export class ServerSpout extends PushSpout {
  private readonly service: Service;
  private readonly calls = new CallQueue();
  private readonly unanswered = new Set<QueuedCall>();
  private listening: Promise<Listening> | undefined;
  private isDeactivated = false;
  private heldBytes = 0;
  private heldRequests = 0;

  constructor(context: BuiltinContext, events: TaskEvents, service: Service) {
    super(context, events);
    this.service = service;
  }

  protected get failure(): string {
    return `could not listen on ${this.context.options.host}, port ${this.context.options.port}`;
  }

  protected async open(): Promise<void> {
    const { host, port, token } = this.context.options;
    this.listening = listen(host as string, port as number, {
      ...this.service,
      serve: (request, response) => void this.serve(request, response),
    });
    const { url } = await this.listening.catch((error) => {
      if (error instanceof EndingError) throw error;
      throw new EndingError("fatal", `${this.failure}: ${causeOf(error)}. Set another "port" or "host"`);
    });
    this.log("info", `listening on ${url}`);
    if (token === undefined && !isLoopback(host as string)) {
      this.log("warn", 'anyone who can reach this machine may send requests; set "token"');
    }
  }

  protected emitWaiting(count: number): Answer | undefined {
    let left = count;
    for (let bytes = BATCH_BYTES; left > 0 && bytes > 0; ) {
      const emit = this.calls.take(left, bytes);
      if (!emit) break;
      this.events.emit(emit);
      left -= emit.rows.count;
      bytes -= byteSize(emit.rows);
    }
    return left < count ? {} : undefined;
  }

  protected handleControl(request: Request): void {
    if (request.command === "ack") {
      this.calls.settle(request.setAside ?? [], "set aside");
      this.calls.settle(request.ids, "processed");
    } else if (request.command === "fail") this.calls.settle(request.ids, "failed");
    else if (request.command === "activate") this.isDeactivated = false;
    else if (request.command === "deactivate") {
      this.isDeactivated = true;
      while (this.calls.remainder > 0) this.emitWaiting(this.calls.remainder);
      for (const queued of this.calls.untaken) this.giveUp(queued, 503, INACTIVE);
    }
  }

  protected async release(): Promise<void> {
    this.isDeactivated = true;
    for (const queued of this.unanswered) this.giveUp(queued, 500, "the run ended");
    const listening = await this.listening?.catch(() => undefined);
    await listening?.close();
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { methods } = this.service;
    let reservation: Reservation | undefined;
    try {
      if (!checkAccess(request, response, this.context.options)) return;
      if (!methods.includes(request.method as string)) {
        throw new Rejection(405, `use ${methods.join(" or ")}`, { allow: methods.join(", ") });
      }
      reservation = this.reserve();
      const body = await this.read(request, reservation);
      if (this.isDeactivated) throw new Rejection(503, INACTIVE, TRY_AGAIN);
      const call = this.service.accept(request, body, response);
      if (call) this.enqueue(call, response, reservation);
      else reservation.release();
    } catch (error) {
      reservation?.release();
      // Discard the rest of the body. Some clients do not read the answer until they have sent all of it.
      request.resume();
      const unread = new Rejection(400, `could not read the request: ${causeOf(error)}`);
      reject(response, error instanceof Rejection ? error : unread);
    }
  }

  private reserve(): Reservation {
    if (this.heldRequests >= (this.context.options.max_requests as number)) throw tooManyRequests();
    this.heldRequests++;
    const reservation = {
      bytes: 0,
      release: () => {
        this.heldRequests--;
        this.heldBytes -= reservation.bytes;
      },
    };
    return reservation;
  }

  private async read(request: IncomingMessage, reservation: Reservation): Promise<Buffer> {
    const { "content-encoding": encoding = "identity", "content-length": length = 0 } = request.headers;
    if (encoding !== "identity") throw new Rejection(415, "send the body uncompressed");
    this.checkSize(Number(length));
    const chunks: Buffer[] = [];
    for await (const chunk of request.iterator({ destroyOnReturn: false })) {
      reservation.bytes += chunk.length;
      this.heldBytes += chunk.length;
      this.checkSize(reservation.bytes);
      if (this.heldBytes > HELD_BYTES) throw tooManyRequests();
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }

  private checkSize(bytes: number): void {
    const limit = this.context.options.max_body as number;
    if (bytes > limit) throw new Rejection(413, `the body is over ${limit} bytes; send less, or raise "max_body"`);
  }

  /**
   * Queues a call's tuples to be emitted, and starts its timeout. The call keeps its `reservation` until its tuples are
   * settled, even if its client has disconnected.
   */
  private enqueue(call: Call, response: ServerResponse, reservation: Reservation): void {
    const timeoutMs = this.context.options.timeout as number;
    const queued = this.calls.add(call, response, reservation.release);
    const cause = `the timeout of ${duration(timeoutMs)} passed`;
    const timer = setTimeout(() => this.giveUp(queued, 504, cause), timeoutMs).unref();
    this.unanswered.add(queued);
    response.once("close", () => {
      clearTimeout(timer);
      this.unanswered.delete(queued);
    });
    this.wake();
  }

  private giveUp(queued: QueuedCall, status: number, cause: string): void {
    this.unanswered.delete(queued);
    if (queued.response.headersSent) return;
    if (queued.emitted > 0) queued.call.giveUp(status, cause);
    else {
      this.calls.withdraw(queued);
      reject(queued.response, new Rejection(503, `nothing was taken: ${cause}`, TRY_AGAIN));
    }
  }
}

function tooManyRequests(): Rejection {
  return new Rejection(429, "too many requests are unfinished; try again", TRY_AGAIN);
}
