import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import type { Log } from "../engine/log.ts";
import type { RunServer } from "../observe/prometheus.ts";
import { packagePath } from "../package-root.ts";
import { UserError } from "../user-error.ts";
import { type Arguments, COMMANDS, tap } from "./commands.ts";
import { Feed } from "./feed.ts";
import { Refusal, requireOwnOrigin, requireToken, SAFETY_HEADERS } from "./guard.ts";
import { LineStream } from "./line-stream.ts";

const HOST = "127.0.0.1";
const MOST_CONNECTIONS = 64;
const LARGEST_REQUEST = 65_536;
/** How long a page that has stopped reading can hold up the exit. */
const FAREWELL_MS = 500;

/** These hold nothing of the run, so they need no token. */
const FILES = new Map([
  ["/", { name: "index.html", type: "text/html; charset=utf-8" }],
  ["/main.js", { name: "main.js", type: "text/javascript; charset=utf-8" }],
  ["/style.css", { name: "style.css", type: "text/css; charset=utf-8" }],
  ["/icon.svg", { name: "icon.svg", type: "image/svg+xml" }],
]);

/** Serves the dashboard on loopback, and logs its link. Port 0 takes a free one. */
export async function serveDashboard(port: number, log: Log): Promise<RunServer> {
  const token = randomBytes(18).toString("base64url");
  const feed = new Feed();
  const server = createServer((request, response) => {
    for (const [name, value] of Object.entries(SAFETY_HEADERS)) response.setHeader(name, value);
    answer(request, response, token, feed).catch((error: Error) => refuse(response, error));
  });
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen(port, HOST), "listening").catch((error: Error) => {
    throw new UserError(`cannot serve the dashboard: ${error.message}. Give --ui another port, or none.`);
  });
  // A browser never sends the fragment, so the token stays out of request lines and referrers.
  log("info", "polybolt", `the dashboard is at http://${HOST}:${(server.address() as AddressInfo).port}/#${token}`);
  return {
    show: (monitor) => feed.show(monitor),
    finish: (summary) => feed.finish(summary),
    async close() {
      await Promise.race([feed.close(), setTimeout(FAREWELL_MS)]);
      server.close().closeAllConnections();
    },
  };
}

async function answer(request: IncomingMessage, response: ServerResponse, token: string, feed: Feed): Promise<void> {
  requireOwnOrigin(request);
  const [path] = (request.url ?? "").split("?");
  const file = request.method === "GET" && FILES.get(path);
  if (file) {
    const content = await readFile(packagePath("dist/dashboard", file.name));
    return void response.writeHead(200, { "content-type": file.type }).end(content);
  }
  const name = /^\/api\/(\w+)$/.exec(path)?.[1];
  if (!name) throw new Refusal(404, "there is no such page");
  requireToken(request, token);
  if (request.method !== "POST") throw new Refusal(405, "use POST");
  const args = await readArguments(request);
  if (name === "feed") return feed.add(new LineStream(response));

  const { monitor } = feed;
  if (!monitor) throw new Refusal(503, "the run has not started yet");
  if (name === "tap") return tap(monitor, args, response);
  if (!Object.hasOwn(COMMANDS, name)) throw new Refusal(404, "there is no such command");
  const leaving = new AbortController();
  response.once("close", () => leaving.abort());
  const result = await COMMANDS[name as keyof typeof COMMANDS](monitor, args, leaving.signal);
  const body = JSON.stringify(result ?? null);
  response.writeHead(200, { "content-type": "application/json" }).end(body);
}

async function readArguments(request: IncomingMessage): Promise<Arguments> {
  if (!(Number(request.headers["content-length"]) <= LARGEST_REQUEST))
    throw new Refusal(413, `a request must state its length, which is at most ${LARGEST_REQUEST} bytes`);
  const args = await json(request).catch(() => null);
  if (typeof args !== "object" || args === null) throw new Refusal(400, "a request must be a JSON object");
  return args as Arguments;
}

function refuse(response: ServerResponse, error: Error): void {
  const status = error instanceof Refusal ? error.status : error instanceof UserError ? 409 : 500;
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(error.message);
}
