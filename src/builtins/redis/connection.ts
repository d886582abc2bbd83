import { unescape as percentDecode } from "node:querystring";
import type { Redis } from "ioredis";
import { duration } from "../../base/number-text.ts";
import type { Builtin, OptionProblem, Options } from "../builtin.ts";
import { checkUrl, PASSWORD_OPTION } from "../database/address.ts";
import { CONNECT_TIMEOUT_MS, type Connection, type Database } from "../database/reconnecting-client.ts";
import { ServiceError, serviceError } from "../service-error.ts";

const SILENCE_MS = 10_000;

const RUN_TWO_COMMANDS = "return {redis.call(unpack(ARGV, 2, ARGV[1] + 1)), redis.call(unpack(ARGV, ARGV[1] + 2))}";

/**
 * Matches the error replies that are temporary: the server is starting, full, busy or no longer the primary, or it has
 * lost the consumer group.
 */
const PASSING =
  /^(LOADING|BUSY|OOM|READONLY|MISCONF|MASTERDOWN|NOREPLICAS|NOGROUP|ERR no such key|ERR max number of)\b/;

const CLIENT_CAUSES: readonly [RegExp, string][] = [
  [/^Connection is closed|^Stream isn't writeable/, "the connection closed"],
  [/^Socket timeout/, `it was silent for ${duration(SILENCE_MS)}`],
];

const ADVICE: readonly [RegExp, string][] = [
  [/^(NOAUTH|WRONGPASS|ERR AUTH)/, 'Check "password" and the user in "url"'],
  [/^NOPERM|can't (run|access)/, "Give its user that permission"],
  [/^WRONGTYPE/, 'Set "stream" to a key that is a stream, or is free'],
  [/^(MOVED|ASK|CLUSTERDOWN)/, 'Set "url" to the node that holds the stream'],
];

export const REDIS_OPTIONS: Builtin["options"] = {
  url: {
    type: "string",
    secret: true,
    required: true,
    description: "The server, as in `redis://user:password@host:6379/0`; `rediss://` for TLS.",
  },
  password: PASSWORD_OPTION,
  stream: { type: "string", required: true, description: "The stream's key." },
};

export function checkRedis(options: Options): OptionProblem[] {
  const problems = checkUrl(options, ["redis", "rediss"]);
  if (problems.length > 0) return problems;
  const { hostname, pathname, search } = new URL(options.url as string);
  if (hostname !== "" && /^\/?\d*$/.test(pathname) && search === "") return [];
  return [{ option: "url", message: "expected a host, followed by no more than a port and a database's number" }];
}

export function redisAt(options: Options): Database<RedisConnection> {
  const url = new URL(options.url as string);
  return {
    title: `Redis at ${url.host}`,
    connection: async () => new RedisConnection((await import("ioredis")).Redis, url, options.password as string),
    explain,
  };
}

export type Argument = string | number | Buffer;

/**
 * A connection that never reconnects and never sends a command twice. Only its caller knows which commands are safe to
 * repeat.
 */
export class RedisConnection implements Connection {
  private readonly client: Redis;
  private readonly setupCommands: Argument[][] = [];
  /**
   * Why the connection ended. The library rejects commands with just "Connection is closed", and gives the cause in an
   * event.
   */
  private cause: unknown;

  constructor(Client: typeof Redis, url: URL, givenPassword: string | undefined) {
    const password = givenPassword || percentDecode(url.password);
    const host = url.hostname.replace(/^\[|\]$/g, "");
    this.client = new Client({
      host,
      port: Number(url.port || 6379),
      ...(url.protocol === "rediss:" && { tls: /^[\d.]+$|:/.test(host) ? {} : { servername: host } }),
      protocol: 2,
      lazyConnect: true,
      enableReadyCheck: false,
      enableOfflineQueue: false,
      disableClientInfo: true,
      retryStrategy: null,
      connectTimeout: CONNECT_TIMEOUT_MS,
      socketTimeout: SILENCE_MS,
      disconnectTimeout: 0,
    });
    this.client.on("error", (error) => {
      this.cause ??= error;
    });
    // `open` sends AUTH and SELECT itself, because the library would ignore a failed SELECT and go on in database 0.
    if (password) this.setupCommands.push(["AUTH", ...(url.username ? [percentDecode(url.username)] : []), password]);
    if (Number(url.pathname.slice(1)) > 0) this.setupCommands.push(["SELECT", url.pathname.slice(1)]);
  }

  async open(): Promise<void> {
    await this.withCause(this.client.connect());
    for (const command of this.setupCommands) await this.send(command);
  }

  /** Sends one command, and resolves with its reply. Strings in the reply are Buffers. */
  send<Reply>([name, ...rest]: readonly Argument[]): Promise<Reply> {
    return this.withCause(this.client.callBuffer(name as string, rest) as Promise<Reply>);
  }

  /**
   * Runs two commands with no other client's command between them. It uses a script, because a full server refuses
   * MULTI.
   */
  atomically<Replies>(key: string, first: readonly Argument[], second: readonly Argument[]): Promise<Replies> {
    return this.send(["EVAL", RUN_TWO_COMMANDS, 1, key, first.length, ...first, ...second]);
  }

  destroy(): void {
    this.client.disconnect();
  }

  private withCause<Result>(pending: Promise<Result>): Promise<Result> {
    return pending.catch((error) => Promise.reject(isReply(error) ? error : (this.cause ?? error)));
  }
}

function isReply(error: unknown): error is Error {
  return (error as Error).name === "ReplyError";
}

function explain(error: unknown): ServiceError {
  if (!isReply(error)) {
    const cause = CLIENT_CAUSES.find(([pattern]) => pattern.test((error as Error).message))?.[1];
    return cause ? new ServiceError(cause, false) : serviceError(error);
  }
  // Remove the script's hash from the message. Redis 6 puts it before the error, and later versions put it after.
  const reply = error.message.replace(/^ERR Error running script .*?: -?(?=[A-Z]{3})| script: \w+, on @.*|\.$/g, "");
  if (PASSING.test(reply)) return new ServiceError(reply, false);
  const advice = ADVICE.find(([pattern]) => pattern.test(reply))?.[1];
  return new ServiceError(`${reply}. ${advice ?? 'Check "url", and that the server is Redis 6.2 or later'}`, true);
}
