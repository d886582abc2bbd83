import { once } from "node:events";
import t from "tap";
import { WebSocketServer } from "ws";
import { reservePort } from "../../scripts/setup/ports.ts";
import { exited, project } from "../support/project.ts";
import { serve, spout, stop, until } from "./support.ts";

const STREAM = { "content-type": "text/event-stream; charset=utf-8" };
const TOKEN = "s3cret-of-the-feed";

/** Each connection gets the next handler, and the last one gets the rest. */
function inTurn(handlers) {
  return (...args) => (handlers.length > 1 ? handlers.shift() : handlers[0])(...args);
}

async function sse(t, ...handlers) {
  const requests = [];
  const handle = inTurn(handlers);
  const { url } = await serve(t, (request, response) => {
    requests.push(request.headers);
    handle(response, request);
  });
  return { url, requests };
}

async function websocket(t, handlers, options) {
  const { server, port } = await serve(t);
  const sockets = new WebSocketServer({ server, ...options }).on("connection", inTurn(handlers));
  t.teardown(() => {
    for (const client of sockets.clients) client.terminate();
  });
  return `ws://127.0.0.1:${port}/feed`;
}

const events = { fields: ["event", "json"] };

t.test("sse: events stay exact, bad ones are refused, and 204 ends the feed", async (t) => {
  const stream = Buffer.from(
    '\ufeff: hello\r\nid: é1\r\ndata: [9223372036854775807,\r\ndata: "ü"]\r\n\r\n' +
      'event: update\ndata: 1,"event":"forged"\n\nevent: update\ndata: 1.0\n\nid: é2\nevent: delete\ndata: 5\n\n' +
      "data: true\n\nid: 3\ndata: cut off",
  );
  const { url, requests } = await sse(
    t,
    (response) => {
      response.writeHead(200, STREAM);
      for (const byte of stream) response.write(Buffer.of(byte));
      response.end();
    },
    (response) => response.writeHead(503).end(),
    (response) => response.writeHead(204).end(),
  );
  const feed = await spout(t, "sse", { url, events: ["message", "update"] }, events);
  t.strictSame(await feed.read(Infinity), { done: true });
  t.strictSame(feed.values, [
    ["message", [9223372036854775807n, "ü"]],
    '1,"event":"forged"',
    ["update", 1],
    ["message", true],
  ]);
  t.match(feed.refusals, [[1, /is not valid JSON.*format: text/]]);
  t.equal(Buffer.from(requests[2]["last-event-id"], "latin1").toString(), "é2");
  t.equal(feed.logs.filter((line) => line.includes("is unavailable")).length, 1, "an outage is told once");
});

t.test("sse: an id without data moves the position, for a reconnection and for the next run", async (t) => {
  const { url, requests } = await sse(
    t,
    (response) => response.writeHead(200, STREAM).end("id: 1\ndata: 1\n\nid: 2\n\n"),
    (response) => response.writeHead(200, STREAM).end("id: 3\n\nid: unfinished\n"),
  );
  const feed = await spout(t, "sse", { url }, events);
  await until(() => requests.length >= 2);
  t.equal(requests[1]["last-event-id"], "2", "while the message before it waits");
  await feed.close();

  const app = project(t, {
    "topology.yaml": {
      spouts: { feed: { use: "sse", with: { url } } },
      bolts: { print: { use: "stdout", inputs: [{ from: "feed" }] } },
    },
  });
  for (const expected of [[undefined, "3"], ["3"]]) {
    requests.length = 0;
    const run = app.start();
    await run.until(() => requests.length >= expected.length);
    await run.logged(/is unavailable/);
    exited(t, await stop(run), 0);
    t.strictSame(
      requests.slice(0, expected.length).map((headers) => headers["last-event-id"]),
      expected,
    );
  }
});

t.test("sse: a silent connection is replaced, and a gap is told", async (t) => {
  const { url } = await sse(t, (response) => response.writeHead(200, STREAM).write("data: a b\n\n"));
  const feed = await spout(t, "sse", { url, format: "text", silence: 500 }, events);
  await feed.read(2);
  t.strictSame(feed.values[1], ["message", "a b"]);
  t.match(feed.logs.join("\n"), /silent for 500ms.*\n.*is back\n.*no position.*was missed/);
});

t.test("a gap makes the run exit 3, and the next run warns of its own", async (t) => {
  const { url } = await sse(
    t,
    (response) => response.writeHead(200, STREAM).end("data: 1\n\n"),
    (response) => response.writeHead(200, STREAM).write("data: 2\n\n"),
  );
  const app = project(t, {
    "topology.yaml": {
      spouts: { feed: { use: "sse", with: { url } } },
      bolts: { print: { use: "stdout", inputs: [{ from: "feed" }] } },
    },
  });
  const first = app.start();
  await first.until(() => first.rows.length === 2);
  exited(t, await stop(first), 3);
  t.match(first.stderr, /missed part of its feed/);
  t.notMatch(first.stderr, /between runs/);

  const second = app.start();
  await second.until(() => second.rows.length === 1);
  exited(t, await stop(second), 0);
  t.match(second.stderr, /between runs was missed/);
});

t.test("what reconnecting cannot mend ends the run", async (t) => {
  const other = await sse(t, (response) => response.writeHead(200, STREAM).end());
  const cases = [
    [(response) => response.writeHead(401).end(), /401.*"headers"/],
    [(response) => response.writeHead(200, { "content-type": "text/html" }).end(), /not of type/],
    [(response) => response.writeHead(302, { location: other.url }).end(), /redirect to .* not followed/],
    [(response) => response.writeHead(302, { location: "/again" }).end(), /loop/],
  ];
  for (const [handler, description] of cases) {
    const { url } = await sse(t, handler);
    t.match((await spout(t, "sse", { url })).failure, { kind: "fatal", description });
  }
  const moved = await sse(t, cases[2][0]);
  t.match((await spout(t, "websocket", { url: moved.url.replace("http", "ws") })).failure.description, /not followed/);
  t.strictSame(other.requests, []);
  const closed = `ws://127.0.0.1:${await reservePort()}`;
  t.match((await spout(t, "websocket", { url: closed })).failure.description, /connection refused/);

  const big = await sse(t, (response) => response.writeHead(200, STREAM).write(`data: ${"x".repeat(200)}`));
  const bigSocket = await websocket(t, [(socket) => socket.send("x".repeat(200))]);
  for (const [name, url] of Object.entries({ sse: big.url, websocket: bigSocket })) {
    const feed = await spout(t, name, { url, max_message: 100 });
    t.match(await feed.read(1), { kind: "fatal", description: /max_message/ }, name);
  }
});

t.test("websocket: subscribes, resumes by a nested cursor, and notices a dead peer", async (t) => {
  const message = (seq) => `{"at":{"seq":${seq}},"n":"${seq}"}`;
  const heard = [];
  const url = await websocket(
    t,
    [
      async (socket) => {
        heard.push(String((await once(socket, "message"))[0]));
        socket.send(Buffer.of(0xff), { binary: false });
        socket.send(message("9007199254740993"));
      },
      (socket, request) => {
        heard.push(request.url);
        for (const seq of ["9007199254740993", "9007199254740994"]) socket.send(message(seq));
      },
    ],
    { autoPong: false },
  );
  const options = { url: `${url}?a=1&from=0`, send: "hello", cursor: "at.seq", cursor_param: "from", silence: 500 };
  const feed = await spout(t, "websocket", options, { fields: ["n"] });
  await feed.read(3);
  t.strictSame(heard, ["hello", "/feed?a=1&from=9007199254740993"]);
  t.strictSame(feed.values.slice(1), ["9007199254740993", "9007199254740994"], "the message at the cursor comes once");
  t.match(feed.refusals, [[1, /not valid UTF-8/]]);
  t.match(feed.logs[1], /silent/);
  await feed.close();

  const elsewhere = { ...options, url: `${url}/other?a=1&from=0` };
  const other = await spout(t, "websocket", elsewhere, { fields: ["n"], stored: feed.state });
  t.match(other.logs[0], /belongs to another feed/);
  t.equal(heard.at(-1), "/feed/other?a=1&from=0");
});

t.test("websocket: a quiet feed that answers pings is kept", async (t) => {
  let pings = 0;
  const url = await websocket(t, [(socket) => socket.on("ping", () => ++pings === 5 && socket.send("1"))]);
  const feed = await spout(t, "websocket", { url, silence: 1200 });
  await feed.read(1);
  t.equal(feed.logs.length, 1);
});

t.test("a slow topology holds a feed back, which is not taken for silence", async (t) => {
  const TOTAL = 1000;
  const padding = "x".repeat(64 * 1024);
  for (const name of ["sse", "websocket"]) {
    let sent = 0;
    const flood = async (write) => {
      while (sent < TOTAL) await new Promise((resolve) => write(`{"n":${sent++},"pad":"${padding}"}`, resolve));
    };
    const flooding = (response) => {
      response.writeHead(200, STREAM);
      flood((text, done) => response.write(`data: ${text}\n\n`, done));
    };
    const url =
      name === "sse" ? (await sse(t, flooding)).url : await websocket(t, [(socket) => flood(socket.send.bind(socket))]);
    const feed = await spout(t, name, { url, silence: 1500 }, { fields: ["n"] });
    const witness = await spout(t, "sse", { url: (await sse(t, idle)).url, silence: 2000 });
    await until(() => witness.logs.some((line) => line.includes("silent")));
    t.ok(sent < TOTAL / 2, `${name}: the sender waits`, { sent });
    await feed.read(TOTAL);
    t.ok(
      feed.values.every((n, index) => n === BigInt(index)),
      `${name}: all arrive in order`,
    );
    t.equal(feed.logs.length, 1, `${name}: on one connection`);
    await feed.close();
  }
});

function idle(response) {
  response.writeHead(200, STREAM).flushHeaders();
}

t.test("a stop emits what a feed without positions had sent", async (t) => {
  const { url } = await sse(t, (response) => response.writeHead(200, STREAM).write("data: 1\n\ndata: 2\n\n"));
  const feed = await spout(t, "sse", { url }, events);
  await feed.read(1);
  await feed.ask({ command: "deactivate" });
  t.equal(feed.values.length, 2);
});

for (const name of ["sse", "websocket"]) {
  t.test(`${name}: state counts each message once, through cut connections and a killed host`, async (t) => {
    const TOTAL = 3000;
    let available = 500;
    let cutLatest = () => {};
    /** Sends at most 700 a connection, and then cuts it. */
    const play = (from, { authorization }, send, cut) => {
      const last = Math.min(from + 699, available);
      if (authorization === `Bearer ${TOKEN}`) for (let n = from; n <= last; n++) send(n);
      cutLatest = cut;
      if (last < available) cut();
    };
    const stream = (response, { headers }) => {
      idle(response);
      const send = (n) => response.write(`id: ${n}\ndata: {"n":${n}}\n\n`);
      play(Number(headers["last-event-id"] ?? 0) + 1, headers, send, () => response.end());
    };
    const socketFeed = (socket, { url, headers }) => {
      const send = (n) => socket.send(`{"n":${n}}`);
      play(Number(url.match(/cursor=(\d+)/)?.[1] ?? 1), headers, send, () => socket.close(1001));
    };
    const url = name === "sse" ? (await sse(t, stream)).url : await websocket(t, [socketFeed]);
    const app = project(t, {
      "topology.yaml": {
        spouts: {
          feed: {
            use: name,
            with: { url, headers: { Authorization: `Bearer \${FEED_TOKEN}` }, ...(name !== "sse" && { cursor: "n" }) },
            outputs: ["n"],
          },
        },
        bolts: {
          count: { run: "count.py", inputs: [{ from: "feed" }], outputs: ["n", "seen"] },
          save: { use: "file", with: { path: "out.jsonl" }, inputs: [{ from: "count" }] },
        },
      },
      "count.py": `
        import os
        from polybolt import Bolt
        class Count(Bolt):
            def initialize(self, conf, context):
                print("environment", os.environ.get("FEED_TOKEN"))
                self.state.setdefault("seen", 0)
            def process(self, tup):
                self.state["seen"] += 1
                self.emit([tup["n"], self.state["seen"]])
        Count().run()`,
    });
    const options = { env: { FEED_TOKEN: TOKEN } };
    const killed = app.start([], options);
    await killed.until(() => app.rows("out.jsonl").length === available);
    // Whatever is written from now on shows that an earlier checkpoint is stored.
    available = 2000;
    cutLatest();
    await killed.until(() => app.rows("out.jsonl").length > 500);
    killed.child.kill("SIGKILL");
    await killed.ended;
    available = TOTAL;
    const run = app.start([], options);
    await run.until(() => app.rows("out.jsonl").at(-1)?.n === TOTAL);
    exited(t, await stop(run), 0);
    const rows = app.rows("out.jsonl");
    t.equal(rows.length, TOTAL);
    t.ok(rows.every(({ n, seen }, index) => n === index + 1 && seen === n));
    t.match(run.stderr, / connected to \S+, resuming/);
    t.notMatch(killed.stderr + run.stderr + app.read("summary.json"), TOKEN);
  });
}

t.test("--until-idle ends on a feed that closes each connection with nothing in it", async (t) => {
  const { url } = await sse(t, (response) => response.writeHead(200, STREAM).end("id: 1\n\n"));
  const topology = {
    spouts: { feed: { use: "sse", with: { url } } },
    bolts: { print: { use: "stdout", inputs: [{ from: "feed" }] } },
  };
  const run = await project(t, { "topology.yaml": topology }).run(["--until-idle", "500ms"]);
  t.match(run.summary, { status: "stopped" });
});
