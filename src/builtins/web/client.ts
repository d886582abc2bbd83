import type { IncomingMessage } from "node:http";
import { printable } from "../../base/printable.ts";
import type { Options } from "../builtin.ts";
import { ServiceError } from "../service-error.ts";

const MAX_REDIRECTS = 5;
export const LONGEST_RETRY_AFTER_MS = 3_600_000;

/** Converts an HTTP status that is not a success to an error, which says whether a retry can help. */
export function statusError({ statusCode: status = 0, headers }: IncomingMessage, url: URL): ServiceError {
  const answered = `it answered ${status}`;
  if (status === 408 || status === 425 || status === 429 || (status >= 500 && status !== 501)) {
    return new ServiceError(answered, false, retryAfterMs(headers["retry-after"]));
  }
  if (status === 401 || status === 403) return new ServiceError(`${answered}. Check the token in "headers"`, true);
  const target = status < 400 && headers.location ? URL.parse(headers.location, url.href) : null;
  if (!target) return new ServiceError(`${answered}. Check "url"`, true);
  const redirect = `a redirect to ${printable(target.origin)} that is not followed`;
  return new ServiceError(`${answered}, ${redirect}. If you trust it, set "url" to where it leads`, true);
}

function retryAfterMs(header = ""): number {
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms > 0 ? Math.min(ms, LONGEST_RETRY_AFTER_MS) : 0;
}

/**
 * Returns a request's headers: `user-agent`, `defaults`, and the option `headers`. A header in the option replaces a
 * default of the same name, in any letter case.
 */
export function headersFor({ headers = {} }: Options, defaults: Record<string, string> = {}): Record<string, string> {
  const own = Object.entries(headers as Record<string, string>).map(([name, value]) => [name.toLowerCase(), value]);
  return { "user-agent": "polybolt", ...defaults, ...Object.fromEntries(own) };
}

export interface Exchange {
  readonly method: string;
  readonly headers: Record<string, string>;
  readonly body?: Buffer;
  readonly signal: AbortSignal;
}

/**
 * Sends a request and returns its response. It follows only redirects that stay in the origin and keep the method, so
 * that headers and tuples are never sent anywhere else.
 */
export async function exchange(first: URL, { body, ...options }: Exchange): Promise<IncomingMessage> {
  const { request } = first.protocol === "https:" ? await import("node:https") : await import("node:http");
  const followed = options.method === "GET" ? [301, 302, 303, 307, 308] : [307, 308];
  let url = first;
  for (let redirects = 0; ; redirects++) {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, options, resolve).on("error", reject).end(body);
    });
    const { location } = response.headers;
    const target = location && followed.includes(response.statusCode ?? 0) ? URL.parse(location, url.href) : null;
    if (target?.origin !== first.origin) return response;
    response.destroy();
    if (redirects === MAX_REDIRECTS) throw new ServiceError('it redirects in a loop. Check "url"', true);
    url = Object.assign(target, { username: first.username, password: first.password });
  }
}
