import { once } from "node:events";
import { createServer as createHttpsServer } from "node:https";
import { connect, createServer } from "node:net";
import { json } from "node:stream/consumers";
import t from "tap";
import { WebSocketServer } from "ws";
import { reservePort } from "../../scripts/setup/ports.ts";
import { Cluster } from "../../src/builtins/kafka/cluster.ts";
import { describe, throwIfFatal } from "../../src/builtins/kafka/errors.ts";
import { postgresServer } from "../postgres/server.ts";
import { redisServer } from "../redis/server.ts";
import { chain, eventually } from "../redis/topologies.ts";
import { selfSigned } from "../support/certificate.ts";
import { exited, project } from "../support/project.ts";

// Alert numbers from RFC 8446.
const INTERNAL_ERROR = 80;
const PROTOCOL_VERSION = 70;
const HANDSHAKE_RECORD = 22;

const { key, cert, keyFile, certFile } = selfSigned(t);
const env = { NODE_EXTRA_CA_CERTS: certFile };
const [redis, postgres, redisPort] = await Promise.all([redisServer(t), postgresServer(t), reservePort()]);
const tlsFiles = ["tls-key-file", keyFile, "tls-cert-file", certFile];
await redis.client.config("SET", ...tlsFiles, "tls-auth-clients", "no", "tls-port", redisPort);
await postgres.serveTls(key, cert);
await postgres.rows("CREATE TABLE numbers (n int)");

/** A TCP relay to a local port. After `interrupt`, it answers the next two TLS handshakes with an alert. */
async function relayTo(t, port) {
  const sockets = new Set();
  let alerts = [];
  const server = createServer((client) => {
    sockets.add(client.on("error", () => {}));
    const alert = alerts.shift();
    if (alert === undefined) {
      const upstream = connect(port, "127.0.0.1").on("error", () => client.destroy());
      sockets.add(upstream);
      client.pipe(upstream).pipe(client);
      return;
    }
    // A PostgreSQL client asks for TLS before its handshake, and "S" is the server's yes.
    client.on("data", ([kind]) =>
      kind === HANDSHAKE_RECORD ? client.end(Buffer.of(21, 3, 3, 0, 2, 2, alert)) : client.write("S"),
    );
  });
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => {
    server.close();
    cut();
  });
  return {
    host: `127.0.0.1:${server.address().port}`,
    interrupt(alert) {
      alerts = [alert, alert];
      cut();
    },
  };
}

t.test("Redis and PostgreSQL refuse a certificate that is not trusted", async (t) => {
  const source = redis.use("numbers", { url: `rediss://127.0.0.1:${redisPort}` });
  const sink = postgres.use("numbers", { url: `${postgres.url}?sslmode=verify-full` });
  const refusals = [
    [chain(t, source, {}), /TLS failed \(self-signed certificate\).*NODE_EXTRA_CA_CERTS/],
    [chain(t, redis.use("other"), {}, sink), /TLS failed \(self-signed certificate\).*sslrootcert/],
  ];
  for (const [folder, message] of refusals) {
    const refused = await folder.run();
    exited(t, refused, 1);
    t.match(refused.stderr, message);
  }
});

t.test("every connector outlasts a passing alert, and ends the run on one that comes from a setting", async (t) => {
  // Both feeds send the number of times that they have been connected to.
  const connections = { events: 0, socket: 0 };
  const posted = [];
  const web = createHttpsServer({ key, cert }, async (request, response) => {
    if (request.method === "POST") {
      posted.push(...(await json(request)).map(({ n }) => n));
      response.end();
    } else {
      const n = ++connections.events;
      response.writeHead(200, { "content-type": "text/event-stream" }).write(`id: ${n}\ndata: {"n":${n}}\n\n`);
    }
  });
  new WebSocketServer({ server: web }).on("connection", (socket) => socket.send(`{"n":${10 * ++connections.socket}}`));
  await once(web.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => void web.close());

  const ports = [...Array(3).fill(web.address().port), redisPort, new URL(postgres.url).port];
  const relays = await Promise.all(ports.map((port) => relayTo(t, port)));
  const [events, socket, post, stream, table] = relays;
  const inputs = [{ from: "events" }, { from: "socket" }];
  const tableUrl = `postgres://tester@${table.host}/postgres?sslmode=verify-full`;
  const run = project(t, {
    "topology.yaml": {
      spouts: {
        events: { use: "sse", with: { url: `https://${events.host}` }, outputs: ["n"] },
        socket: { use: "websocket", with: { url: `wss://${socket.host}`, cursor: "n" }, outputs: ["n"] },
      },
      bolts: {
        post: { use: "http", with: { url: `https://${post.host}`, format: "json" }, inputs },
        stream: { ...redis.use("numbers", { url: `rediss://${stream.host}` }), inputs },
        table: { ...postgres.use("numbers", { url: tableUrl }), inputs },
      },
    },
  }).start([], { env });
  const arrivedEverywhere = (numbers) =>
    eventually(run, async () => {
      const added = (await redis.entries("numbers")).map(([, n]) => Number(n));
      const inserted = (await postgres.rows("SELECT n FROM numbers")).flat();
      return [posted, added, inserted].every((arrived) => numbers.every((n) => arrived.includes(n)));
    });

  await arrivedEverywhere([1, 10]);
  for (const relay of relays) relay.interrupt(INTERNAL_ERROR);
  await arrivedEverywhere([2, 20]);
  t.equal(run.code, undefined);
  events.interrupt(PROTOCOL_VERSION);
  exited(t, await run.ended, 1);
  t.match(run.stderr, /could not read the feed.*TLS failed \(tlsv1 alert protocol version\)/);
});

t.test("Kafka judges an alert in the same way", async (t) => {
  const relay = await relayTo(t, await reservePort());
  const errorAfter = async (alert) => {
    relay.interrupt(alert);
    const cluster = new Cluster({ brokers: [relay.host], tls: true }, ["topic"]);
    return cluster
      .refresh()
      .catch((error) => error)
      .finally(() => cluster.close());
  };
  const [passing, lasting] = [await errorAfter(INTERNAL_ERROR), await errorAfter(PROTOCOL_VERSION)];
  t.equal(describe(passing), "TLS failed (tlsv1 alert internal error)");
  t.doesNotThrow(() => throwIfFatal(passing));
  t.throws(() => throwIfFatal(lasting), { kind: "fatal", message: /TLS failed \(tlsv1 alert protocol version\)/ });
});
