import { once } from "node:events";
import { connect, createServer } from "node:net";

export const API_KEYS = {
  Produce: 0,
  Fetch: 1,
  ListOffsets: 2,
  Metadata: 3,
  OffsetCommit: 8,
  OffsetFetch: 9,
  FindCoordinator: 10,
  JoinGroup: 11,
  Heartbeat: 12,
  LeaveGroup: 13,
  SyncGroup: 14,
  SaslHandshake: 17,
  ApiVersions: 18,
  InitProducerId: 22,
};

const nameOf = (key) => Object.keys(API_KEYS).find((name) => API_KEYS[name] === key);

/**
 * A proxy in front of the test broker, through which a test can watch requests and cause faults. It returns its address.
 *
 * - `onRequest` and `onResponse` get `{ api, frame, client }`. If one returns "close", the frame is not passed on and the
 *   connection is closed. `onRequest` may return a promise, which holds back that connection's requests.
 * - `maxVersions` makes the broker look like an older one. A newer request closes the connection, as it does in Kafka.
 */
export async function startProxy(t, brokerAddress, { onRequest, onResponse, maxVersions = {} } = {}) {
  const [host, port] = brokerAddress.split(":");
  const sockets = new Set();
  const server = createServer((client) => {
    const upstream = connect(Number(port), host);
    const apis = [];
    const close = () => {
      client.destroy();
      upstream.destroy();
    };
    for (const socket of [client, upstream]) sockets.add(socket.setNoDelay().on("error", close).on("close", close));
    forward(client, upstream, async (frame) => {
      const api = nameOf(frame.readInt16BE(4));
      apis.push(api);
      return frame.readInt16BE(6) > maxVersions[api] ? "close" : onRequest?.({ api, frame, client });
    }).then(close, close);
    forward(upstream, client, (frame) => {
      const api = apis.shift();
      if (api === "ApiVersions") lowerVersions(frame, maxVersions);
      if (api === "Metadata" || api === "FindCoordinator")
        replacePort(frame, host, Number(port), server.address().port);
      return onResponse?.({ api, frame, client });
    }).then(close, close);
  });
  await once(server.listen(0, host), "listening");
  t.teardown(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `${host}:${server.address().port}`;
}

async function forward(from, to, inspect) {
  let pending = Buffer.alloc(0);
  for await (const chunk of from) {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 4 && pending.length >= 4 + pending.readInt32BE(0)) {
      const frame = pending.subarray(0, 4 + pending.readInt32BE(0));
      pending = pending.subarray(frame.length);
      if ((await inspect(frame)) === "close") return;
      to.write(frame);
    }
  }
}

/** In version 0 of the response, each API has six bytes: its key, its lowest version and its highest version. */
function lowerVersions(frame, maxVersions) {
  for (let at = 14; at < frame.length; at += 6) {
    const max = maxVersions[nameOf(frame.readInt16BE(at))];
    if (max !== undefined) frame.writeInt16BE(max, at + 4);
  }
}

/** The broker tells clients its own address, and they would go around the proxy. */
function replacePort(frame, host, brokerPort, proxyPort) {
  const at = frame.indexOf(host) + host.length;
  if (at >= host.length && frame.readInt32BE(at) === brokerPort) frame.writeInt32BE(proxyPort, at);
}
