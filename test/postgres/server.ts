import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import pg from "pg";
import { reservePort } from "../../scripts/setup/ports.ts";

export const PASSWORD = "s3cret/p@ss#word";
const VERSIONS = "/usr/lib/postgresql";

/** A PostgreSQL server that ends with the test. It refuses to run as root, so then it runs as nobody. */
export async function postgresServer(t) {
  const bin = join(VERSIONS, String(Math.max(...readdirSync(VERSIONS).map(Number))), "bin");
  const dir = mkdtempSync(join(tmpdir(), "polybolt-postgres-"));
  const owner = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : undefined;
  const own = (path) => owner && chownSync(path, owner.uid, owner.gid);
  own(dir);
  const how = { ...owner, cwd: dir };
  writeFileSync(join(dir, "password"), PASSWORD);
  const login = ["--username=tester", "--pwfile=password", "--auth=scram-sha-256"];
  execFileSync(join(bin, "initdb"), ["-D", "data", "--no-sync", "--no-locale", "--encoding=UTF8", ...login], how);
  const port = await reservePort();
  const url = `postgres://tester@127.0.0.1:${port}/postgres`;
  const pool = new pg.Pool({ host: "127.0.0.1", port, user: "tester", database: "postgres", password: PASSWORD });
  pool.on("error", () => {});
  let child: ChildProcess;
  const server = {
    url,
    pool,
    psql: join(bin, "psql"),
    async start() {
      child = spawn(join(bin, "postgres"), ["-D", "data", "-h", "127.0.0.1", "-p", `${port}`, "-k", ""], how);
      const log = [];
      for await (const line of createInterface(child.stderr)) {
        if (line.includes("ready to accept connections")) break;
        log.push(line);
      }
      if (child.stderr.resume().readableEnded) throw new Error(log.join("\n"));
    },
    /** An immediate shutdown, after which the server must recover as from a crash. */
    async crash() {
      if (child.kill("SIGQUIT")) await once(child, "exit");
    },
    async serveTls(key, certificate) {
      for (const [name, content] of Object.entries({ "server.key": key, "server.crt": certificate })) {
        writeFileSync(join(dir, "data", name), content, { mode: 0o600 });
        own(join(dir, "data", name));
      }
      await pool.query("ALTER SYSTEM SET ssl = on");
      await pool.query("ALTER SYSTEM SET ssl_ca_file = 'server.crt'");
      await server.crash();
      await server.start();
    },
    /** Replaces the rules of pg_hba.conf for all users but the tests' own. */
    async allow(rules) {
      writeFileSync(join(dir, "data", "pg_hba.conf"), ["host all tester all scram-sha-256", ...rules].join("\n"));
      await server.crash();
      await server.start();
    },
    rows: async (text) => (await pool.query({ text, rowMode: "array" })).rows,
    /** A `postgres` sink for this server. */
    use: (table, options = {}) => ({ use: "postgres", with: { url, password: PASSWORD, table, ...options } }),
  };
  t.teardown(async () => {
    await pool.end();
    await server.crash();
    rmSync(dir, { recursive: true });
  });
  await server.start();
  return server;
}
