import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout } from "node:timers/promises";
import { WebSocketServer } from "ws";
import type { Log } from "../../base/log.ts";
import { packagePath } from "../../base/package-root.ts";
import { UserError } from "../../base/user-error.ts";
import type { RunServer } from "../observe/prometheus.ts";
import { SECURITY_HEADERS, whyForbidden } from "./access.ts";
import { Feed } from "./feed.ts";
import { PageConnection, type PageOptions } from "./page-connection.ts";

const HOST = "127.0.0.1";
const MOST_CONNECTIONS = 64;
const LARGEST_MESSAGE = 65_536;
/** A page that has stopped reading can delay the host's exit by this long. */
const CLOSE_TIMEOUT_MS = 500;

/** The files of the dashboard's page, by URL path. They hold no data of the run, so they are served without a token. */
const FILES = new Map([
  ["/", { name: "index.html", type: "text/html; charset=utf-8" }],
  ["/main.js", { name: "main.js", type: "text/javascript; charset=utf-8" }],
  ["/style.css", { name: "style.css", type: "text/css; charset=utf-8" }],
  ["/icon.svg", { name: "icon.svg", type: "image/svg+xml" }],
]);

/** Serves the dashboard on loopback, and logs its link. Port 0 takes a free port. */
export async function serveDashboard(port: number, log: Log): Promise<RunServer> {
  const token = randomBytes(18).toString("base64url");
  const feed = new Feed();
  const pageOptions: PageOptions = { token, currentRun: () => feed.monitor, onAuthorized: (page) => feed.add(page) };
  const sockets = new WebSocketServer({
    noServer: true,
    path: "/api",
    maxPayload: LARGEST_MESSAGE,
    verifyClient({ req }, decide) {
      const reason = whyForbidden(req);
      decide(reason === undefined, 403, reason);
    },
  });
  const server = createServer((request, response) => {
    serveFile(request, response).catch((error: Error) => refuse(response, 500, error.message));
  });
  server.on("upgrade", (request, socket, head) =>
    sockets.handleUpgrade(request, socket, head, (webSocket) => new PageConnection(webSocket, pageOptions)),
  );
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen(port, HOST), "listening").catch((error: Error) => {
    throw new UserError(`cannot serve the dashboard: ${error.message}. Give --ui another port, or none.`);
  });
  // The token is after the `#`. A browser never sends that part of a URL, so it stays out of request lines and
  // referrers.
  log("info", "polybolt", `the dashboard is at http://${HOST}:${(server.address() as AddressInfo).port}/#${token}`);
  return {
    show: (monitor) => feed.show(monitor),
    finish: (summary) => feed.finish(summary),
    async close() {
      await Promise.race([feed.close(), setTimeout(CLOSE_TIMEOUT_MS)]);
      for (const socket of sockets.clients) socket.terminate();
      server.close().closeAllConnections();
    },
  };
}

async function serveFile(request: IncomingMessage, response: ServerResponse): Promise<void> {
  for (const [name, value] of Object.entries(SECURITY_HEADERS)) response.setHeader(name, value);
  const reason = whyForbidden(request);
  if (reason !== undefined) return refuse(response, 403, reason);
  const [path] = (request.url ?? "").split("?");
  const file = request.method === "GET" && FILES.get(path);
  if (!file) return refuse(response, 404, "there is no such page");
  const content = await readFile(packagePath("dist/dashboard", file.name));
  response.writeHead(200, { "content-type": file.type }).end(content);
}

function refuse(response: ServerResponse, status: number, reason: string): void {
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(reason);
}
