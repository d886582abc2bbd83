/**
 * The TLS failures that come from the settings of the client or the server, so that every new connection fails the same
 * way. Each pattern is matched against the error's code and OpenSSL's reason, in lower case and with spaces.
 */
const PERMANENT_FAILURES: readonly RegExp[] = [
  // The client does not trust the server's certificate, or the server does not accept the client's.
  /\bcert(ificate)?\b|\bcrl\b|\b(unknown|invalid) ca\b|unable to verify|invalid purpose|path length exceeded/,
  // The server does not let this client in, or does not serve the name that it asked for.
  /access denied|unrecogni[sz]ed name/,
  // The two ends have no version, cipher or protocol in common.
  /handshake failure|protocol version|unsupported protocol|insufficient security|no application protocol|key too small/,
  // The port does not speak TLS.
  /wrong version number|packet length too long/,
];

/** OpenSSL's message is `thread:error:number:library:function:reason:file:line:detail`. */
const OPENSSL_REASON = /:error:[\dA-F]+:[^:]*:[^:]*:([^:]+)/;

export interface TlsFailure {
  /** For example "TLS failed (tlsv1 alert internal error)". */
  readonly message: string;
  /** Whether a new connection would fail in the same way. */
  readonly isPermanent: boolean;
}

/**
 * Describes a TLS error and says whether it is permanent. Returns undefined if the error is not about TLS. All
 * built-ins classify TLS errors with this function. A failure counts as temporary unless it is known to be permanent.
 * For example, an overloaded server sends the alert `internal_error`, and a damaged packet causes `bad_record_mac`.
 */
export function tlsFailure(error: unknown): TlsFailure | undefined {
  const { code, message } = error as NodeJS.ErrnoException;
  if (typeof code !== "string") return undefined;
  // The reason is taken from the message, because the code is not reliable. Node gives a TLS alert its own code if the
  // alert arrives during a read, but only EPROTO if a write was waiting.
  const reason = OPENSSL_REASON.exec(message)?.[1];
  const words = reason ?? code.toLowerCase().replaceAll("_", " ");
  const isPermanent = PERMANENT_FAILURES.some((pattern) => pattern.test(words));
  if (reason === undefined && !isPermanent) return undefined;
  return { message: `TLS failed (${reason ?? message})`, isPermanent };
}
