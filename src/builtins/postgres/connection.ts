import type { Client, DatabaseError } from "pg";
import type { Options } from "../builtin.ts";
import { CONNECT_TIMEOUT_MS, type Connection, type Database } from "../database/reconnecting-client.ts";
import { ServiceError, serviceError } from "../service-error.ts";
import { SslSettings, type Transport } from "./ssl-mode.ts";

// SQLSTATE codes, or their classes, from PostgreSQL's appendix "Error Codes".
/**
 * The SQLSTATE codes of temporary errors: a lost connection, a deadlock, a full disk, a lock timeout, a shutdown, an
 * I/O error, or a server that is a standby.
 */
const PASSING = /^(08|40|53|55P03|57|58|25006)/;
/**
 * Errors that a row causes: two updates of one row, bad data, a constraint, a view's check, a size limit, or an error
 * raised by a trigger.
 */
const ROW_FAULT = /^(21|22|23|27|44|54|P0)/;

const ADVICE: readonly [RegExp, string][] = [
  [/^28P01/, 'Check "password" and the user in "url"'],
  [/^28/, 'Check the user and "sslmode" in "url" against pg_hba.conf on the server'],
  [/^3D/, 'Check the database in "url"'],
  [/^42501/, "Grant its user INSERT on the table, and for an upsert SELECT and UPDATE too"],
  [/^42P10/, 'The columns in "key" need a primary key or a unique index'],
];

const TLS_ADVICE = 'Check the host and "sslmode" in "url"; to trust a private authority, add "sslrootcert=FILE" there';

// The library's own errors have no code, so they are recognised by their messages.
const LOGIN_FAULT = /^SASL|password must be/;
const NO_TLS = "The server does not support SSL connections";
const CONNECT_TIMED_OUT = "timeout expired";

const ENABLE_SYNCHRONOUS_COMMIT =
  "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

export function postgresAt(options: Options): Database<PostgresConnection> {
  const url = new URL(options.url as string);
  const title = url.host ? `PostgreSQL at ${url.host}` : "PostgreSQL";
  if (options.password) url.searchParams.set("password", options.password as string);
  return {
    title,
    connection: async () => new PostgresConnection((await import("pg")).default.Client, url),
    explain,
  };
}

export class PostgresConnection implements Connection {
  private readonly PostgresClient: typeof Client;
  private readonly ssl: SslSettings;
  private client: Client | undefined;
  private isDestroyed = false;
  /** Why a connection that was idle has ended. */
  private cause: unknown;

  constructor(PostgresClient: typeof Client, url: URL) {
    this.PostgresClient = PostgresClient;
    this.ssl = new SslSettings(url);
  }

  async open(): Promise<void> {
    await this.connect();
    await this.query(ENABLE_SYNCHRONOUS_COMMIT);
  }

  /** Runs one statement as its own transaction, and resolves with its rows after the commit. */
  async query<Row extends object>(text: string, values: unknown[] = []): Promise<Row[]> {
    if (this.cause) throw this.cause;
    return (await (this.client as Client).query<Row>(text, values)).rows;
  }

  destroy(): void {
    this.isDestroyed = true;
    this.client?.connection.stream.destroy();
  }

  /** Tries each transport that `sslmode` allows, until one connects. */
  private async connect(): Promise<void> {
    const failures: Error[] = [];
    for (const transport of this.ssl.transports()) {
      try {
        return await this.connectBy(transport);
      } catch (error) {
        this.client?.connection.stream.destroy();
        failures.push(error as Error);
        // After a timeout no other transport is tried, because a slow server must not cause a fallback to no TLS.
        if (this.isDestroyed || (error as Error).message === CONNECT_TIMED_OUT) break;
      }
    }
    throw explainAll(failures);
  }

  private async connectBy(ssl: Transport): Promise<void> {
    const client = new this.PostgresClient({
      connectionString: this.ssl.urlWithoutSsl,
      ssl,
      sslnegotiation: ssl ? this.ssl.negotiation : "postgres",
      fallback_application_name: "polybolt",
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
    });
    this.client = client;
    this.cause = undefined;
    client.on("error", (error) => {
      if (this.client === client) this.cause ??= error;
    });
    await client.connect();
  }
}

function isFromServer(error: unknown): error is DatabaseError & { code: string } {
  return (error as DatabaseError).severity !== undefined;
}

/** Returns the server's message if it refused a statement because of a row, and undefined for any other error. */
export function rowFault(error: unknown): string | undefined {
  if (!isFromServer(error)) return undefined;
  // A row security policy also refuses a row, but with the code of a missing privilege, so `routine` identifies it.
  if (!ROW_FAULT.test(error.code) && error.routine !== "ExecWithCheckOptions") return undefined;
  return [`${error.message} (SQLSTATE ${error.code})`, error.detail].filter(Boolean).join(". ");
}

export function isTimeout(error: unknown): boolean {
  return isFromServer(error) && error.code === "57014";
}

/**
 * Makes one error from the failed tries to connect with and without TLS. Returns the first temporary failure if there
 * is one, since a later try may then succeed. Otherwise returns a permanent error with all the messages.
 */
function explainAll(failures: readonly Error[]): ServiceError {
  // If a connection without TLS was tried too, "the server has no TLS" is not the cause, so that error is left out.
  const errors = failures.filter(({ message }) => failures.length === 1 || message !== NO_TLS).map(explain);
  const messages = new Set(errors.map(({ message }) => message));
  return errors.find(({ isPermanent }) => !isPermanent) ?? new ServiceError([...messages].join(". Then: "), true);
}

function explain(error: unknown): ServiceError {
  const { message } = error as Error;
  if (error instanceof ServiceError) return error;
  if (!isFromServer(error)) {
    if (message === NO_TLS)
      return new ServiceError(`${message}. Turn on TLS there, or change "sslmode" in "url"`, true);
    if (LOGIN_FAULT.test(message)) return new ServiceError(`${message}. Check "url" and "password"`, true);
    return serviceError(error, TLS_ADVICE);
  }
  if (PASSING.test(error.code)) return new ServiceError(message, false);
  const advice = ADVICE.find(([pattern]) => pattern.test(error.code))?.[1] ?? error.hint ?? "Check the table";
  return new ServiceError(`${message} (SQLSTATE ${error.code}). ${advice}`, true);
}
