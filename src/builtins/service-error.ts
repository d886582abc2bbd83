import { causeOf } from "../base/cause-of.ts";
import { printable } from "../base/printable.ts";
import { tlsFailure } from "./tls-failure.ts";

const TLS_ADVICE = 'Check "url"; to trust a private authority, set NODE_EXTRA_CA_CERTS';

/**
 * An error that says why a service, such as a database or a web server, did not do what a built-in asked. The message
 * never holds a URL's path or query, which may be secret.
 */
export class ServiceError extends Error {
  /** True if trying again cannot help, so the run must end. */
  readonly isPermanent: boolean;
  /** How long the service asked its client to wait before the next try. */
  readonly waitMs: number;

  constructor(message: string, isPermanent: boolean, waitMs = 0) {
    super(message);
    this.name = "ServiceError";
    this.isPermanent = isPermanent;
    this.waitMs = waitMs;
  }
}

/**
 * Converts a connection's error to a ServiceError. The result is temporary, unless the error is a TLS failure that a
 * setting causes. That one is permanent, and `tlsAdvice` is added to its message.
 */
export function serviceError(error: unknown, tlsAdvice = TLS_ADVICE): ServiceError {
  if (error instanceof ServiceError) return error;
  // Node tries each address of a host name, and puts all their errors in an AggregateError. The first one is used.
  const cause = error instanceof AggregateError ? error.errors[0] : error;
  const tls = tlsFailure(cause);
  if (!tls) return new ServiceError(causeOf(cause), false);
  return new ServiceError(printable(tls.isPermanent ? `${tls.message}. ${tlsAdvice}` : tls.message), tls.isPermanent);
}
