import type { Socket } from "node:net";
import ndjson from "ndjson";
import { UserError } from "../user-error.ts";

const LONGEST_REQUEST = 1024 * 1024;

export interface ControlRequest {
  readonly command: string;
  readonly [key: string]: unknown;
}

/** The one who asked. */
export interface Client {
  /** Sends an item ahead of the result. */
  send(item: unknown): void;
  /** Keeps the connection open after the result, until the run has let go of its folder. */
  linger(): void;
  /** What it has been sent and has not read. */
  readonly unreadBytes: number;
  /** Aborted when it has no more to say, or has gone. */
  readonly signal: AbortSignal;
}

export type ControlHandlers = Readonly<Record<string, (request: ControlRequest, client: Client) => unknown>>;

type Reply =
  { readonly item: unknown } | { readonly result?: unknown } | { readonly error: string; readonly exitCode: 1 | 2 };

/** Answers a client's one request, which is a line of JSON, with any number of items and then a result. */
export function serveControl(socket: Socket, handlers: ControlHandlers): void {
  const gone = new AbortController();
  let asked = false;
  let lingering = false;
  const client: Client = {
    send: (item) => socket.writable && socket.write(line({ item })),
    linger() {
      lingering = true;
    },
    get unreadBytes() {
      return socket.writableLength;
    },
    signal: gone.signal,
  };
  socket.on("data", () => socket.bytesRead > LONGEST_REQUEST && socket.destroy());
  socket.on("end", () => gone.abort()).on("close", () => gone.abort());
  socket
    .pipe(ndjson.parse())
    .on("error", () => socket.destroy())
    .on("end", () => !asked && socket.end())
    .once("data", async (request: ControlRequest) => {
      asked = true;
      if (!(await isStillConnected(socket))) return;
      socket.write(line(await reply(request, client, handlers)));
      if (!lingering) socket.end();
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
 * A request waits in the socket while the host is frozen, and must not be carried out if its client has given up meanwhile.
 * Writing to a Unix socket fails at once when its peer has gone, and clients ignore an empty line.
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
