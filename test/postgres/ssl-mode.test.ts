import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync } from "node:fs";
import t from "tap";
import { postgresAt } from "../../src/builtins/postgres/connection.ts";
import { postgresSink } from "../../src/builtins/postgres/postgres-sink.ts";
import { selfSigned } from "../support/certificate.ts";
import { project } from "../support/project.ts";
import { postgresServer } from "./server.ts";

const MODES = ["", "disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const USES_TLS = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

const postgres = await postgresServer(t);
const [ours, foreign] = [selfSigned(t), selfSigned(t)];
const home = project(t, {});
process.env.HOME = home.dir;
await postgres.rows("CREATE ROLE anyhow LOGIN; CREATE ROLE tls LOGIN; CREATE ROLE plain LOGIN; CREATE ROLE test LOGIN");
await postgres.allow(["host all anyhow all trust"]);

const urlOf = (user, query, host = "127.0.0.1") =>
  `postgres://${user}@${host}:${new URL(postgres.url).port}/postgres?${query}`.replace(/[?&]+$/, "");

function byPsql(url) {
  const { stdout, error } = spawnSync(postgres.psql, ["-XAtw", "-c", USES_TLS, url], { encoding: "utf8" });
  if (error) throw error;
  return { "t\n": "tls", "f\n": "plain" }[stdout] ?? "refused";
}

async function byPolybolt(url) {
  const database = postgresAt({ url });
  const connection = await database.connection();
  try {
    await connection.open();
    return (await connection.query(USES_TLS))[0].ssl ? "tls" : "plain";
  } catch (error) {
    const { isPermanent, message } = database.explain(error);
    return isPermanent ? "refused" : `retried after: ${message}`;
  } finally {
    connection.destroy();
  }
}

/** `expected` has the outcome for each of `modes`, and psql must agree. */
async function compare(t, title, expected, { user = "anyhow", query = "", host, modes = MODES } = {}) {
  const urls = modes.map((mode) => urlOf(user, [mode && `sslmode=${mode}`, query].filter(Boolean).join("&"), host));
  const outcomes = { psql: urls.map(byPsql).join(" "), polybolt: (await Promise.all(urls.map(byPolybolt))).join(" ") };
  t.strictSame(outcomes, { psql: expected, polybolt: expected }, title);
}

t.test("each sslmode connects as it does in psql", async (t) => {
  const [trusted, untrusted] = [ours, foreign].map(({ certFile }) => `sslrootcert=${certFile}`);
  await compare(t, "a server without TLS", "plain plain plain plain refused refused refused", { query: trusted });

  await postgres.serveTls(ours.key, ours.cert);
  await postgres.allow([
    "host all anyhow all trust",
    "hostssl all tls all trust",
    "hostnossl all plain all trust",
    "hostssl all test all cert",
  ]);
  await compare(t, "no root certificate", "tls plain plain tls tls refused refused");
  await compare(t, "the right root", "tls plain plain tls tls tls tls", { query: trusted });
  await compare(t, "another root", "plain plain plain plain refused refused refused", { query: untrusted });
  await compare(t, "another name", "tls plain plain tls tls tls refused", { query: trusted, host: "localhost" });
  await compare(t, "TLS is demanded", "tls refused tls tls tls refused refused", { user: "tls" });
  await compare(t, "TLS is forbidden", "plain plain plain plain refused refused refused", { user: "plain" });

  const modes = [""];
  await compare(t, "ssl=true", "refused", { user: "plain", query: "ssl=true", modes });
  await compare(t, "no client certificate", "refused", { user: "test", modes });
  const query = `sslcert=${ours.certFile}&sslkey=${ours.keyFile}`;
  await compare(t, "a client certificate", "tls", { user: "test", query, modes });

  process.env.PGSSLMODE = "verify-ca";
  await compare(t, "PGSSLMODE, unless the URL has a mode", "refused tls", { modes: ["", "require"] });
  mkdirSync(home.path(".postgresql"));
  copyFileSync(ours.certFile, home.path(".postgresql/root.crt"));
  await compare(t, "the default root certificate", "tls", { modes });
  delete process.env.PGSSLMODE;
});

t.test("settings that would silently weaken TLS are refused", async (t) => {
  for (const query of ["sslmode=required", "ssl=1", "sslmode=require&sslrootcert=system"]) {
    t.match(postgresSink.check({ url: urlOf("anyhow", query) }), [{ option: "url", message: /sslmode/ }], query);
  }
  t.equal(await byPolybolt(urlOf("anyhow", "sslmode=require&sslrootcert=/no/such.pem")), "refused");
});
