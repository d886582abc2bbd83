import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import t from "tap";
import { reservePort } from "../../src/build/setup/ports.ts";
import { postgresServer } from "../postgres/server.ts";
import { exited } from "../support/project.ts";
import { redisServer } from "./server.ts";
import { chain, eventually, stop } from "./topologies.ts";

t.test("from Redis to PostgreSQL over TLS, only with a certificate that is trusted", async (t) => {
  const [redis, postgres, port] = await Promise.all([redisServer(t), postgresServer(t), reservePort()]);
  const url = `rediss://127.0.0.1:${port}`;
  const sink = postgres.use("numbers", { url: `${postgres.url}?sslmode=verify-full` });
  const secure = chain(t, { ...redis.use("numbers", { url }), outputs: ["n"] }, {}, sink);

  const [key, certificate] = [secure.path("key.pem"), secure.path("certificate.pem")];
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
  const files = ["-keyout", key, "-out", certificate];
  execFileSync("openssl", ["req", "-x509", "-newkey", "ed25519", "-nodes", ...subject, ...files], { stdio: "pipe" });
  await redis.client.config(
    "SET",
    "tls-key-file",
    key,
    "tls-cert-file",
    certificate,
    "tls-auth-clients",
    "no",
    "tls-port",
    port,
  );
  await postgres.serveTls(readFileSync(key), readFileSync(certificate));
  await postgres.rows("CREATE TABLE numbers (n int)");
  await redis.fill("numbers", 1);

  for (const folder of [chain(t, redis.use("numbers", { url }), {}), chain(t, redis.use("other"), {}, sink)]) {
    const refused = await folder.run();
    exited(t, refused, 1);
    t.match(refused.stderr, /TLS failed.*NODE_EXTRA_CA_CERTS/);
  }
  const run = secure.start([], { env: { NODE_EXTRA_CA_CERTS: certificate } });
  await eventually(run, async () => (await postgres.rows("SELECT n FROM numbers")).length > 0);
  exited(t, await stop(run), 0);
});
