import { once } from "node:events";
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { EndingError } from "../serial-task.ts";
import { Rejection, reject } from "./responses.ts";

/** When the server closes, its last answers get this long to reach their clients. */
const CLOSE_MS = 1000;
const MAX_CONNECTIONS = 200_000;

export interface Route {
  readonly path: string;
  /** True if the route also serves the paths below `path`. */
  readonly isPrefix: boolean;
  serve(request: IncomingMessage, response: ServerResponse): void;
}

export interface Listening {
  readonly url: string;
  close(): Promise<void>;
}

interface Listener {
  readonly routes: Set<Route>;
  readonly server: Promise<Server>;
}

/**
 * The open HTTP servers, by host and port. Spouts with the same address share one server, as the functions of a DRPC
 * server do.
 */
const listeners = new Map<string, Listener>();

export async function listen(host: string, port: number, route: Route): Promise<Listening> {
  const key = `${host} ${port}`;
  const routes = listeners.get(key)?.routes ?? new Set();
  if ([...routes].some(({ path }) => path === route.path)) {
    throw new EndingError("fatal", `cannot serve ${route.path}: another spout does so on port ${port}. Change one`);
  }
  const listener = listeners.get(key) ?? { routes, server: start(host, port, routes) };
  if (port !== 0) listeners.set(key, listener);
  routes.add(route);
  const server = await listener.server.catch((error) => {
    listeners.delete(key);
    throw error;
  });
  const bound = server.address() as AddressInfo;
  return {
    url: `http://${bound.family === "IPv6" ? `[${bound.address}]` : bound.address}:${bound.port}${route.path}`,
    async close() {
      routes.delete(route);
      if (routes.size > 0) return;
      listeners.delete(key);
      await stop(server);
    },
  };
}

async function start(host: string, port: number, routes: ReadonlySet<Route>): Promise<Server> {
  const { createServer } = await import("node:http");
  const server = createServer((request, response) => {
    const [path] = (request.url as string).split("?", 1);
    const route = [...routes].find((one) => path === one.path || (one.isPrefix && path.startsWith(`${one.path}/`)));
    if (route) route.serve(request, response);
    else reject(response, new Rejection(404, "nothing is served at this path"));
  });
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port, host), "listening");
  // Ignore a failure to accept a connection, for example when file descriptors run out. It affects only that one
  // client.
  return server.on("error", () => {});
}

async function stop(server: Server): Promise<void> {
  const timer = setTimeout(() => server.closeAllConnections(), CLOSE_MS);
  await new Promise((resolve) => server.close(resolve));
  clearTimeout(timer);
}
