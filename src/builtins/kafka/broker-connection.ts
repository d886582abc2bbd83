import { once } from "node:events";
import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import {
  type API,
  Connection,
  type ConnectionOptions,
  ConnectionStatuses,
  type SASLOptions,
} from "@platformatic/kafka";
import type { Options } from "../builtin.ts";
import {
  apiVersionsApi,
  type BrokerVersions,
  chooseVersion,
  requireVersions,
  type VersionList,
  type Versions,
} from "./api-versions.ts";
import { type Address, addressText, usesTls } from "./options.ts";

/** If a broker has not answered a request after this long, its connection is closed. */
export const REQUEST_TIMEOUT_MS = 20_000;
const CONNECT_TIMEOUT_MS = 10_000;
/** A request timeout for the Kafka library that never passes, because `BrokerConnection` times each request itself. */
const NEVER_MS = 2 ** 31 - 1;
/**
 * Turns off the Kafka library's limit on requests in flight. The library queues requests beyond its limit, and could
 * send them in the middle of a new SASL login.
 */
const UNLIMITED_REQUESTS = Number.MAX_SAFE_INTEGER;

/** One connection to one broker. It asks which versions the broker has, and sends each request in one of them. */
export class BrokerConnection {
  private readonly address: Address;
  private readonly connection: Connection;
  private readonly versions: Promise<BrokerVersions>;
  private readonly closing = new AbortController();

  constructor(address: Address, settings: ConnectionOptions) {
    this.address = address;
    this.connection = new Connection("polybolt", { ...settings, tlsServerName: isIP(address.host) === 0 });
    const close = (cause?: unknown) => this.close(cause);
    this.connection.on("error", close).on("close", close);
    this.versions = this.connect();
    this.versions.catch(close);
  }

  get isClosed(): boolean {
    return this.closing.signal.aborted;
  }

  async require(requests: readonly VersionList[]): Promise<void> {
    requireVersions(await this.versions, addressText(this.address), requests);
  }

  async call<Args extends unknown[], Result>(
    timeoutMs: number,
    versions: Versions<Args, Result>,
    args: Args,
  ): Promise<Result> {
    const api = chooseVersion(await this.versions, versions);
    if (!api) await this.require([versions]);
    return this.send(timeoutMs, api as API<Args, Result>, args);
  }

  /** Closes the connection, which fails the requests that are in flight. */
  close(cause: unknown = new Error("the connection was closed")): void {
    if (this.isClosed) return;
    this.closing.abort(cause);
    this.connection.close(() => {});
    this.connection.socket?.on("error", () => {}).destroy(new Error("the connection was given up"));
  }

  private async connect(): Promise<BrokerVersions> {
    await this.connection.connect(this.address.host, this.address.port);
    return this.send(REQUEST_TIMEOUT_MS, apiVersionsApi, []);
  }

  private async send<Args extends unknown[], Result>(
    timeoutMs: number,
    api: API<Args, Result>,
    args: Args,
  ): Promise<Result> {
    const { connection } = this;
    const timer = setTimeout(() => this.close(), timeoutMs);
    try {
      // When the broker limits how long a SASL login lasts, the library logs in again on a timer. The broker treats any
      // other request during that login as a failed login, and the library does not hold such requests back.
      if (connection.status === ConnectionStatuses.REAUTHENTICATING) {
        await once(connection, "connect", { signal: this.closing.signal });
      }
      return await api.async(connection, ...args);
    } finally {
      clearTimeout(timer);
    }
  }
}

export function connectionSettings(options: Options): ConnectionOptions {
  const read = (path: unknown) => (path === undefined ? undefined : readFileSync(path as string));
  const { sasl, username, password } = options as Record<string, string | undefined>;
  return {
    connectTimeout: CONNECT_TIMEOUT_MS,
    requestTimeout: NEVER_MS,
    maxInflights: UNLIMITED_REQUESTS,
    ...(usesTls(options) && {
      tls: { ca: read(options.tls_ca), cert: read(options.tls_cert), key: read(options.tls_key) },
    }),
    ...(sasl && { sasl: { mechanism: sasl.toUpperCase(), username, password } as SASLOptions }),
  };
}
