import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ConnectionOptions } from "node:tls";
import { causeOf } from "../../base/cause-of.ts";
import { ServiceError } from "../service-error.ts";

/** The TLS options of one way to connect, or false for a connection without TLS. */
export type Transport = ConnectionOptions | false;

/** For each `sslmode`, the kinds of connection that psql tries, in order. */
const MODES: Readonly<Record<string, readonly ("tls" | "plain")[]>> = {
  disable: ["plain"],
  allow: ["plain", "tls"],
  prefer: ["tls", "plain"],
  require: ["tls"],
  "verify-ca": ["tls"],
  "verify-full": ["tls"],
};

/** The parameters that name a file, each with the file in `~/.postgresql` that psql uses by default. */
const DEFAULT_FILES = {
  sslrootcert: "root.crt",
  sslcrl: "root.crl",
  sslcert: "postgresql.crt",
  sslkey: "postgresql.key",
};

/** This value of `sslrootcert` stands for the authorities that Node trusts. */
const SYSTEM = "system";

/**
 * The TLS parameters of a PostgreSQL URL, with the meaning that psql gives them. The pg library reads them differently:
 * it verifies the server in every mode, and never falls back from TLS to a plain connection or the other way.
 */
export class SslSettings {
  private readonly url: URL;

  constructor(url: URL) {
    this.url = url;
  }

  /**
   * The URL without its `ssl…` parameters. If they stayed, the pg library would use them instead of the TLS options
   * that it is given.
   */
  get urlWithoutSsl(): string {
    const url = new URL(this.url);
    for (const name of [...url.searchParams.keys()]) if (name.startsWith("ssl")) url.searchParams.delete(name);
    return url.href;
  }

  get negotiation(): "postgres" | "direct" {
    return this.setting("sslnegotiation") === "direct" ? "direct" : "postgres";
  }

  /** Why psql would refuse these settings, if it would. */
  get problem(): string | undefined {
    const ssl = this.url.searchParams.get("ssl");
    if (!Object.hasOwn(MODES, this.mode) || (ssl !== null && ssl !== "true")) {
      return `expected "sslmode" (or PGSSLMODE) to be one of ${Object.keys(MODES).join(", ")}`;
    }
    if (this.setting("sslrootcert") === SYSTEM && this.mode !== "verify-full") {
      return "sslrootcert=system needs sslmode=verify-full, since anyone can get a certificate from a public authority";
    }
    const mayBePlain = MODES[this.mode].includes("plain");
    return this.negotiation === "direct" && mayBePlain
      ? "sslnegotiation=direct needs sslmode=require or above"
      : undefined;
  }

  /**
   * Returns the ways to connect, in the order to try them. The certificate and key files are read on each call, so that
   * a renewed certificate takes effect.
   */
  transports(): Transport[] {
    if (this.isUnixSocket) return [false];
    return MODES[this.mode].map((kind) => kind === "tls" && this.tlsOptions());
  }

  private get mode(): string {
    const { searchParams } = this.url;
    if (searchParams.has("ssl") && !searchParams.has("sslmode")) return "require";
    return this.setting("sslmode") ?? (this.setting("sslrootcert") === SYSTEM ? "verify-full" : "prefer");
  }

  private get isUnixSocket(): boolean {
    return /^(\/|%2f)/i.test(this.url.searchParams.get("host") || this.url.hostname || process.env.PGHOST || "");
  }

  private tlsOptions(): ConnectionOptions {
    const ca = this.setting("sslrootcert") === SYSTEM ? undefined : this.file("sslrootcert");
    if (!ca && this.mode === "verify-ca") {
      throw new ServiceError('sslmode=verify-ca needs a root certificate. Add "sslrootcert=FILE" to "url"', true);
    }
    const cert = this.file("sslcert");
    const checksName = this.mode === "verify-full";
    return {
      ca,
      crl: ca && this.file("sslcrl"),
      cert,
      key: cert && this.file("sslkey"),
      passphrase: this.url.searchParams.get("sslpassword") ?? undefined,
      // With a root certificate, psql verifies the server's certificate in every mode.
      rejectUnauthorized: checksName || ca !== undefined,
      ...(!checksName && { checkServerIdentity: () => undefined }),
    };
  }

  /** A parameter of the URL, or else its environment variable, such as PGSSLMODE for `sslmode`. */
  private setting(name: string): string | undefined {
    return this.url.searchParams.getAll(name).at(-1) || process.env[`PG${name.toUpperCase()}`] || undefined;
  }

  /**
   * Reads the file that the TLS parameter `name` gives, or else psql's default file. Returns undefined if the default
   * file is missing. Throws if a file that the user named cannot be read. psql would go on without that file, so a
   * typing error could turn verification off.
   */
  private file(name: keyof typeof DEFAULT_FILES): Buffer | undefined {
    const named = this.setting(name);
    const path = named ?? join(homedir(), ".postgresql", DEFAULT_FILES[name]);
    if (named === undefined && !existsSync(path)) return undefined;
    try {
      return readFileSync(path);
    } catch (error) {
      throw new ServiceError(`cannot read ${path}: ${causeOf(error)}. Check "${name}" in "url"`, true);
    }
  }
}
