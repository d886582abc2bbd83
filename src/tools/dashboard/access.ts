import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";

/**
 * Matches a `Host` header that names this machine. The name is checked because a DNS rebinding attack cannot forge it.
 * Any port is allowed, so that `ssh -L` works.
 */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;

export const SECURITY_HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

/** Returns the reason to refuse a request that does not come from the dashboard's own page. */
export function whyForbidden({ headers: { host = "", origin } }: IncomingMessage): string | undefined {
  if (!LOOPBACK_HOST.test(host)) return "the dashboard answers only as 127.0.0.1 or localhost";
  if (origin !== undefined && origin !== `http://${host}`) return "the dashboard answers only its own page";
  return undefined;
}

/**
 * Whether `given` equals `token`. It compares in constant time, so that the time of a refusal tells nothing about the
 * token.
 */
export function isToken(given: string, token: string): boolean {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(token));
}
