import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import t from "tap";
import { WebSocket } from "ws";
import { packagePath } from "../../src/base/package-root.ts";
import { exited } from "../support/project.ts";
import { linkOf, pipeline } from "./fixtures.ts";

const folder = pipeline(t);
const run = folder.start(["--ui", "--log-level", "error"]);
const link = await linkOf(run);
const token = link.hash.slice(1);

async function get(path, headers = {}) {
  const [response] = await once(request(link.origin, { path, headers, agent: false }).end(), "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

/** Connects as the page does, and sends `first` where the page sends its token. */
async function connect(first = token, headers = {}) {
  const socket = new WebSocket(`ws://${link.host}/api`, { headers });
  const messages = [];
  socket.on("message", (data) => {
    const message = JSON.parse(String(data));
    if (message.type === "heartbeat") socket.send(JSON.stringify(message));
    messages.push(message);
  });
  await once(socket, "open");
  socket.send(first);
  const closeCode = once(socket, "close").then(([code]) => code);
  const received = (test) => run.until(() => messages.find(test));
  let lastId = 0;
  const command = async (name, args = {}) => {
    await received(({ type }) => type === "run");
    const id = ++lastId;
    socket.send(JSON.stringify({ type: "command", id, name, args }));
    return received((message) => message.id === id);
  };
  return { socket, messages, closeCode, command };
}

t.test("the page is on loopback, under a strict policy, and holds nothing of the run", async (t) => {
  t.equal(link.hostname, "127.0.0.1");
  const { status, headers, body } = await get("/");
  t.equal(status, 200);
  t.match(headers["content-security-policy"], /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  t.notMatch(headers["content-security-policy"], /unsafe|\*/);
  t.notMatch(body, link.hash.slice(1));
  t.equal((await get("/../cli.js")).status, 404, "no other file is served");
});

t.test("everything else needs the token", async (t) => {
  const pause = JSON.stringify({ type: "command", id: 1, name: "pause", args: {} });
  for (const first of ["", `${token}x`, pause]) {
    const { socket, messages, closeCode } = await connect(first);
    socket.send(pause);
    t.equal(await closeCode, 4401);
    t.strictSame(messages, []);
  }
  t.match(await (await connect()).command("held"), { type: "result" });
});

t.test("other origins and hosts are refused, even with the token", async (t) => {
  for (const origin of ["https://other.example", "null", "http://127.0.0.1:1"]) {
    await t.rejects(connect(token, { origin }), /403/, origin);
  }
  for (const host of [`other.example:${link.port}`, "localhost.other.example", "127.0.0.1.other.example"]) {
    await t.rejects(connect(token, { host, origin: `http://${host}` }), /403/, host);
  }
  t.equal((await get("/", { host: "other.example" })).status, 403);
  const forwarded = await connect(token, { host: "localhost:9000", origin: "http://localhost:9000" });
  t.match(await forwarded.command("held"), { type: "result" }, "a forwarded port");
});

t.test("a bad command gets its reason, a bad message ends its connection, and the run goes on", async (t) => {
  const { command } = await connect();
  t.match(await command("scale", { component: "work", tasks: "2" }), { error: /whole number/ });
  t.match(await command("scale", { component: "work", tasks: -1 }), { error: /give from 1/ });
  t.match(await command("tap", { component: "nobody", stream: "default" }), { error: /nobody/ });
  t.match(await command("replay", null), { error: /must be a list/ }, "missing ids do not mean all");
  t.match(await command("constructor"), { error: /no such command/ });
  for (const [message, code] of [
    ["{", 4400],
    ["null", 4400],
    [" ".repeat(65_537), 1009],
  ] as const) {
    const { socket, closeCode } = await connect();
    socket.send(message);
    t.equal(await closeCode, code);
  }
  const { length } = run.stdout;
  await run.until(() => run.stdout.length > length);
});

t.test("a port that is taken, or is none, is a usage error", async (t) => {
  const taken = await pipeline(t).run(["--ui", link.port]);
  exited(t, taken, 2);
  t.match(taken.stderr, /cannot serve the dashboard: .*EADDRINUSE.*another port/);
  const misplaced = await folder.cli(["run", "--ui", "topology.yaml"]).ended;
  exited(t, misplaced, 2);
  t.match(misplaced.stderr, "put --ui after the file");
});

t.test("the licences of the page's libraries ship with it", async (t) => {
  const licences = readFileSync(packagePath("dist/dashboard-licenses.txt"), "utf8");
  for (const name of ["preact", "uplot", "@dagrejs/dagre"]) t.match(licences, new RegExp(`^${name} .*MIT`, "m"));
});

t.test("an open page hears the ending, and does not keep the host alive", async (t) => {
  const { messages, closeCode, command } = await connect();
  await command("held");
  run.child.kill("SIGTERM");
  t.equal(await closeCode, 1001);
  t.match(
    messages.find(({ type }) => type === "end"),
    { summary: { status: "stopped" }, figures: { status: "ended" } },
  );
  exited(t, await run.ended, 0);
});
