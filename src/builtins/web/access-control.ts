import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { isIP } from "node:net";
import type { Options } from "../builtin.ts";
import { Rejection } from "./responses.ts";

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIP(host) === 4 && host.startsWith("127."));
}

/**
 * Checks a request's Host, origin and token, and throws a Rejection if it is not allowed. Returns true if the caller
 * should serve it, and false if it was a CORS preflight, which this function has answered. The checks matter on
 * loopback too, because any web page in the user's browser can reach such a port. A direct request from a page is
 * recognised by `Origin` or `Sec-Fetch-Site`. A request to the page's own host name, which its DNS points at loopback,
 * is recognised by `Host`.
 */
export function checkAccess(request: IncomingMessage, response: ServerResponse, options: Options): boolean {
  const { host = "", origin, authorization = "", "sec-fetch-site": site = "none" } = request.headers;
  if (!isOwnName(host, options)) throw new Rejection(403, 'this Host is not known here; add it to "allow_hosts"');
  if (origin !== undefined && (options.allow_origins as string[] | undefined)?.includes(origin)) {
    response.setHeader("access-control-allow-origin", origin);
    response.setHeader("access-control-expose-headers", "retry-after");
    if (request.method === "OPTIONS") {
      response.writeHead(204, { "access-control-allow-headers": "authorization, content-type" }).end();
      return false;
    }
  } else if (origin !== undefined || site !== "none") {
    throw new Rejection(403, 'web pages may not call this; add the page\'s origin to "allow_origins"');
  }
  const given = /^bearer +(.*)$/i.exec(authorization)?.[1] ?? "";
  if (options.token !== undefined && !timingSafeEqual(digest(given), digest(options.token as string))) {
    throw new Rejection(401, "send the token as Authorization: Bearer TOKEN", { "www-authenticate": "Bearer" });
  }
  return true;
}

function isOwnName(header: string, { host, allow_hosts: others = [] }: Options): boolean {
  const name = /^(?:\[(.*)\]|([^:]*))(?::\d+)?$/.exec(header.toLowerCase())?.slice(1).join("") ?? "";
  if (isLoopback(name) || (isIP(name) !== 0 && !isLoopback(host as string))) return true;
  return [host as string, ...(others as string[])].some((known) => known.toLowerCase() === name);
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
