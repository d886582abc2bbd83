import type { OutgoingHttpHeaders, ServerResponse } from "node:http";

export const TRY_AGAIN = { "retry-after": "1" };

/** Thrown to answer an HTTP request with an error status, before any of its tuples is emitted. */
export class Rejection extends Error {
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;

  constructor(status: number, message: string, headers: OutgoingHttpHeaders = {}) {
    super(message);
    this.name = "Rejection";
    this.status = status;
    this.headers = headers;
  }
}

/** Sends an answer, unless the request has been answered already. */
export function respond(response: ServerResponse, status: number, type: string, body: string | Uint8Array): void {
  if (response.headersSent) return;
  response.writeHead(status, {
    "content-type": type,
    "content-length": Buffer.byteLength(body),
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
  });
  response.end(body);
}

export function respondJson(response: ServerResponse, status: number, body: object): void {
  respond(response, status, "application/json", `${JSON.stringify(body)}\n`);
}

export function reject(response: ServerResponse, { status, message, headers }: Rejection): void {
  if (response.headersSent) return;
  for (const [name, value] of Object.entries(headers)) response.setHeader(name, value as string);
  respondJson(response, status, { error: message });
}
