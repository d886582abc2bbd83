import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Redis } from "ioredis";
import { reservePort } from "../../scripts/setup/ports.ts";

export const PASSWORD = "s3cret/p@ss#word";

/** A Redis server that syncs every write, and ends with the test. */
export async function redisServer(t) {
  const dir = mkdtempSync(join(tmpdir(), "polybolt-redis-"));
  const port = await reservePort();
  const flags = ["--bind", "127.0.0.1", "--port", `${port}`, "--dir", dir, "--requirepass", PASSWORD, "--save", ""];
  const client = new Redis({
    host: "127.0.0.1",
    port,
    password: PASSWORD,
    protocol: 2,
    lazyConnect: true,
    retryStrategy: () => 20,
    maxRetriesPerRequest: null,
  });
  client.on("error", () => {});
  const url = `redis://127.0.0.1:${port}`;
  const server = {
    client,
    url,
    process: undefined,
    async start() {
      server.process = spawn("redis-server", [...flags, "--appendonly", "yes", "--appendfsync", "always"]);
      const log = [];
      for await (const line of createInterface(server.process.stdout)) {
        if (line.includes("Ready to accept connections")) break;
        log.push(line);
      }
      if (server.process.stdout.resume().readableEnded) throw new Error(log.join("\n"));
    },
    async kill() {
      if (server.process.kill("SIGKILL")) await once(server.process, "exit");
    },
    /** A `redis` component for this server. */
    use: (stream, options = {}) => ({ use: "redis", with: { url, password: PASSWORD, stream, ...options } }),
    /** Adds entries `n` = `from` and up. */
    fill: (stream, count, from = 0) =>
      client.eval(
        "for n = ARGV[1], ARGV[2] do redis.call('XADD', KEYS[1], '*', 'n', n) end",
        1,
        stream,
        from,
        from + count - 1,
      ),
    entries: async (stream) => (await client.xrange(stream, "-", "+")).map(([, fields]) => fields),
    pending: async (stream, group = "test.source") => (await client.xpending(stream, group))[0],
  };
  t.teardown(async () => {
    client.disconnect();
    await server.kill();
    rmSync(dir, { recursive: true });
  });
  await server.start();
  return server;
}
