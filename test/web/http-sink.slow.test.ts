import { text } from "node:stream/consumers";
import t from "tap";
import { reservePort } from "../../scripts/setup/ports.ts";
import { exited, project } from "../support/project.ts";
import { serve, stop } from "./support.ts";

const TOKEN = "s3cret-of-the-sink";
const ENV = { env: { SINK_TOKEN: TOKEN } };

const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);

function sending(t, url, values, options = {}, spout = {}) {
  const headers = { "X-Key": `\${SINK_TOKEN}` };
  return project(t, {
    "in.jsonl": values.map((n) => `{"n":${n}}\n`).join(""),
    "topology.yaml": {
      spouts: { in: { use: "file", with: { path: "in.jsonl", ...spout }, outputs: ["n"] } },
      bolts: { out: { use: "http", with: { url, headers, ...options }, inputs: [{ from: "in" }] } },
    },
  });
}

/** `answer` gets each request's numbers, and gives a status, headers and a body. Nothing means 200. */
async function receiver(t, answer = () => {}, port = 0) {
  const requests = [];
  const accepted = [];
  const server = await serve(
    t,
    async (request, response) => {
      const body = await text(request);
      const values = Array.from(body.matchAll(/"n":(\d+)/g), ([, n]) => Number(n));
      requests.push({ body, values, url: request.url, headers: request.headers, at: performance.now() });
      const [status, headers, said] = (await answer(values, request, requests.length)) ?? [200];
      if (status === 200) accepted.push(...values);
      if (status === "cut") request.socket.destroy();
      else response.writeHead(status, headers).end(said);
    },
    port,
  );
  return { ...server, requests, accepted };
}

t.test("a slow service gets full batches, in order", async (t) => {
  const { url, requests, accepted } = await receiver(t, () => new Promise((resolve) => setTimeout(resolve, 50)));
  exited(t, await sending(t, url, numbers(5000)).run([], ENV), 0);
  t.strictSame(accepted, numbers(5000));
  t.equal(Math.max(...requests.map(({ values }) => values.length)), 500);
  t.ok(requests.length < 100, `${requests.length} requests`);
  t.has(requests[0].headers, { "x-key": TOKEN, "content-type": "application/x-ndjson" });
});

t.test("formats keep values exact", async (t) => {
  const values = ["9223372036854775807", "1.0", '"a\\nb"'];
  const objects = values.map((n) => `{"n":${n}}`);
  const lists = await receiver(t);
  exited(t, await sending(t, lists.url, values, { format: "json" }).run([], ENV), 0);
  t.equal(lists.requests.map(({ body }) => body.match(/^\[(.*)\]$/)[1]).join(), objects.join());
  const singles = await receiver(t);
  exited(t, await sending(t, singles.url, values, { format: "object" }).run([], ENV), 0);
  t.strictSame(
    singles.requests.map(({ body }) => body.trim()),
    objects,
  );
});

t.test("it waits out Retry-After, a cut connection and a request that hangs", async (t) => {
  const faults = [[429, { "retry-after": "1" }], undefined, ["cut"], undefined, new Promise(() => {})];
  const { url, requests, accepted } = await receiver(t, (_values, _request, nth) => faults[nth - 1]);
  const run = await sending(t, url, numbers(20), { batch_size: 2, timeout: "1s" }).run([], ENV);
  exited(t, run, 0);
  t.ok(requests[1].at - requests[0].at >= 990, "no sooner than it was asked");
  t.strictSame([...new Set(accepted)], numbers(20));
  t.match(run.stderr, /answered 429.*\d is back.*within 1s.*\d is back/s);
  t.equal(run.summary.components.out.failed, 0);
});

t.test("by default a run of 500s is an outage, and fails no tuple", async (t) => {
  const { url, accepted } = await receiver(t, (_values, _request, nth) => (nth <= 4 ? [500] : undefined));
  const run = await sending(t, url, numbers(3), { format: "object" }).run([], ENV);
  exited(t, run, 0);
  t.strictSame(accepted, numbers(3));
  t.equal(run.summary.components.out.failed, 0);
  t.match(run.stderr, /answered 500.*refuses_with_500/);
});

for (const status of [422, 500]) {
  t.test(`only the tuple that draws ${status} becomes a dead letter, with no secret`, async (t) => {
    const refuse = (values, { url, headers }) =>
      values.includes(700) ? [status, {}, `unlucky at ${url} for ${headers["x-key"]}`] : undefined;
    const { url, accepted } = await receiver(t, refuse);
    const app = sending(t, `${url}/hooks/hidden-path?key=hidden-query`, numbers(1000), {
      refuses_with_500: status === 500,
    });
    const run = await app.run([], ENV);
    exited(t, run, 3);
    t.strictSame(
      accepted,
      numbers(1000).filter((n) => n !== 700),
    );
    const letters = await app.cli(["dead-letters", "list", "topology.yaml", "--json"], ENV).ended;
    t.match(letters.stdout, new RegExp(`refused it with ${status}: unlucky`));
    t.equal(run.summary.dead_letters, 1);
    t.notMatch(run.stderr + letters.stdout + app.read("summary.json"), /hidden-|s3cret/);
  });
}

t.test("a redirect is followed only within the origin, and only with the body", async (t) => {
  const local = await receiver(t, (_values, { url }) => (url === "/new" ? undefined : [308, { location: "/new" }]));
  exited(t, await sending(t, local.url, [1]).run([], ENV), 0);
  t.strictSame([local.accepted, local.requests[1].headers["x-key"]], [[1], TOKEN]);

  const other = await receiver(t);
  for (const redirect of [
    [307, { location: other.url }],
    [302, { location: "/login" }],
  ]) {
    const { url, requests } = await receiver(t, () => redirect);
    const run = await sending(t, url, [1]).run([], ENV);
    exited(t, run, 1);
    t.match(run.stderr, /a redirect to .* that is not followed/);
    t.equal(requests.length, 1);
  }
  t.strictSame(other.requests, []);
});

t.test("bad credentials, or no service at the start, fail the run", async (t) => {
  const { url } = await receiver(t, () => [401]);
  const denied = await sending(t, url, [1]).run([], ENV);
  exited(t, denied, 1);
  t.match(denied.stderr, /answered 401. Check the token/);
  const absent = await sending(t, `http://127.0.0.1:${await reservePort()}`, [1]).run([], ENV);
  exited(t, absent, 1);
  t.match(absent.stderr, /could not reach .*connection refused/);
});

t.test("a stop during an outage ends, and keeps what was not delivered", async (t) => {
  const { url, requests } = await receiver(t, () => [503, { "retry-after": "600" }]);
  const run = sending(t, url, numbers(30), {}, { follow: true }).start([], ENV);
  await run.logged(/is unavailable/);
  exited(t, await stop(run), 3);
  t.ok(run.summary.dead_letters > 0);
  t.equal(run.summary.dead_letters, run.summary.components.in.emitted);
  t.match(run.stderr, /not delivered to .*503/);
  t.equal(requests.length, 1);
});
