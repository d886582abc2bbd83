import type { Socket } from "node:net";
import ndjson from "ndjson";
import { UserError } from "../../base/user-error.ts";

const LONGEST_REQUEST = 1024 * 1024;

export interface ControlRequest {
  readonly command: string;
  readonly [key: string]: unknown;
}

/** The process that sent a request. */
export interface Client {
  /** Sends the client one part of the answer before the final result, such as some tuples for `polybolt tap`. */
  send(item: unknown): void;
  /** Keeps the connection open after the result, until the run has released its state folder. */
  keepOpen(): void;
  /** The number of bytes that were sent to the client and that it has not read yet. */
  readonly unreadBytes: number;
  /** Aborted when the client closes its side of the connection, or disconnects. */
  readonly signal: AbortSignal;
}

export type ControlHandlers = Readonly<Record<string, (request: ControlRequest, client: Client) => unknown>>;

type Reply =
  { readonly item: unknown } | { readonly result?: unknown } | { readonly error: string; readonly exitCode: 1 | 2 };

/**
 * Answers a client's single request, which is one line of JSON. The answer is any number of `item` lines, which hold
 * partial output, and then one line with the result.
 */
export function serveControl(socket: Socket, handlers: ControlHandlers): void {
  const disconnection = new AbortController();
  let hasRequest = false;
  let isKeptOpen = false;
  const client: Client = {
    send: (item) => socket.writable && socket.write(line({ item })),
    keepOpen() {
      isKeptOpen = true;
    },
    get unreadBytes() {
      return socket.writableLength;
    },
    signal: disconnection.signal,
  };
  socket.on("data", () => socket.bytesRead > LONGEST_REQUEST && socket.destroy());
  socket.on("end", () => disconnection.abort()).on("close", () => disconnection.abort());
  socket
    .pipe(ndjson.parse())
    .on("error", () => socket.destroy())
    .on("end", () => !hasRequest && socket.end())
    .once("data", async (request: ControlRequest) => {
      hasRequest = true;
      if (!(await isStillConnected(socket))) return;
      socket.write(line(await reply(request, client, handlers)));
      if (!isKeptOpen) socket.end();
    });
}

export async function askHost<Result, Item = never>(
  socket: Socket,
  request: ControlRequest,
  onItem?: (item: Item) => unknown,
): Promise<Result> {
  const replies = socket.on("error", () => replies.end()).pipe(ndjson.parse({ strict: false }));
  socket.write(line(request));
  for await (const answer of replies as AsyncIterable<Reply>) {
    if ("error" in answer) throw new UserError(answer.error, answer.exitCode);
    if (!("item" in answer)) return answer.result as Result;
    await onItem?.(answer.item as Item);
  }
  throw new UserError("the run ended before it had answered. Its own log says why.", 1);
}

/**
 * Tests whether the client is still connected, by writing an empty line to it. Clients ignore that line, and the write
 * fails at once if the client has gone. The test is needed because a request waits in the socket while the host is
 * frozen, and must not be carried out if its client has given up meanwhile.
 */
function isStillConnected(socket: Socket): Promise<boolean> {
  return new Promise((resolve) => socket.write("\n", (error) => resolve(!error)));
}

async function reply(request: ControlRequest, client: Client, handlers: ControlHandlers): Promise<Reply> {
  try {
    if (!Object.hasOwn(handlers, request.command))
      throw new UserError(`the running host has no command ${request.command}`);
    return { result: await handlers[request.command](request, client) };
  } catch (error) {
    return { error: (error as Error).message, exitCode: error instanceof UserError ? error.exitCode : 1 };
  }
}

function line(message: Reply | ControlRequest): string {
  return `${JSON.stringify(message)}\n`;
}
