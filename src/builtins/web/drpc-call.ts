import { randomInt } from "node:crypto";
import type { ServerResponse } from "node:http";
import { displayRows } from "../../values/display.ts";
import { encodeRows } from "../../values/encode.ts";
import type { Rows } from "../../values/rows.ts";
import type { Value } from "../../values/value.ts";
import type { Call, Outcome } from "./call-queue.ts";
import { respond, respondJson } from "./responses.ts";

/**
 * Request ids are below this bound, so that every language holds them exactly. They are random, so that an id in the
 * state of an earlier run matches no new caller.
 */
const ID_BOUND = 2 ** 48 - 1;

/** The callers who still wait, by request id. This is how a `reply` sink finds them. */
const callers = new Map<string, DrpcCall>();

/**
 * Gives the result in a tuple to the DRPC caller that the tuple names, if that caller still waits. Returns false if the
 * tuple is neither `[result, return-info]` nor `[request, result]`, and otherwise true.
 */
export function deliver([first, second]: readonly Value[]): boolean {
  const linear = typeof first === "bigint" ? callers.get(String(first)) : undefined;
  const id = linear ? undefined : idIn(second);
  if (id === undefined) linear?.reply(second);
  else callers.get(id)?.reply(first);
  return id !== undefined || typeof first === "bigint";
}

function idIn(returnInfo: Value): string | undefined {
  if (typeof returnInfo !== "string") return undefined;
  try {
    const { id, host } = JSON.parse(returnInfo);
    return typeof id === "string" && typeof host === "string" ? id : undefined;
  } catch {
    return undefined;
  }
}

/**
 * A DRPC request. Its result is sent only when its whole tuple tree is complete, so that no tuple can fail after the
 * caller has the result.
 */
export class DrpcCall implements Call {
  readonly rows: Rows;
  readonly replay = "spout";
  private readonly id: string;
  private readonly response: ServerResponse;
  private result: Value | undefined;
  private isProcessed = false;

  constructor(args: string, isLinear: boolean, response: ServerResponse) {
    let id: string;
    do id = String(randomInt(1, ID_BOUND));
    while (callers.has(id));
    const { localAddress: host, localPort: port } = response.req.socket;
    this.rows = encodeRows([isLinear ? [BigInt(id), args] : [args, JSON.stringify({ id, host, port })]], "msgpack");
    this.response = response;
    this.id = id;
    callers.set(id, this);
    response.once("close", () => callers.delete(id));
  }

  reply(result: Value): void {
    if (this.result === undefined) this.result = result;
    this.answerIfComplete();
  }

  settle(outcome: Outcome): void {
    if (outcome !== "processed") respondJson(this.response, 500, { error: "the request failed; see the run's log" });
    this.isProcessed = true;
    this.answerIfComplete();
  }

  giveUp(status: number, cause: string): void {
    callers.delete(this.id);
    const state = this.isProcessed ? "no result had reached a reply sink" : "the request was still being processed";
    respondJson(this.response, status, { error: `${cause}, and ${state}` });
  }

  private answerIfComplete(): void {
    const { result, response } = this;
    if (result === undefined || !this.isProcessed) return;
    if (typeof result === "string") respond(response, 200, "text/plain; charset=utf-8", result);
    else if (result instanceof Uint8Array) respond(response, 200, "application/octet-stream", result);
    else {
      const { bytes, offsets } = displayRows(encodeRows([[result]], "msgpack"));
      respond(response, 200, "application/json", bytes.subarray(offsets[0], offsets[1] - 1));
    }
  }
}
