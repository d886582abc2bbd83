import { readFileSync } from "node:fs";
import t from "tap";
import { reservePort } from "../../scripts/setup/ports.ts";
import { packagePath } from "../../src/base/package-root.ts";
import { exited, project } from "../support/project.ts";
import { call, listening, stop } from "./support.ts";

t.test("Storm's own bolts serve both shapes, on one port", async (t) => {
  const port = await reservePort();
  const run = project(t, {
    "topology.yaml": `
      spouts:
        plain: { use: drpc, with: { port: ${port}, function: exclaim } }
        square: { use: drpc, with: { port: ${port}, linear: true } }
      bolts:
        exclaim: { run: exclaim.py, inputs: [{ from: plain }], outputs: [result, return-info] }
        multiply: { run: multiply.py, inputs: [{ from: square }], outputs: [id, result] }
        reply: { use: reply, inputs: [{ from: exclaim }, { from: multiply }] }`,
    "storm.py": readFileSync(packagePath(".tools/storm/storm.py")),
    "exclaim.py": `
      import json, storm
      class Exclaim(storm.BasicBolt):
          def process(self, tup):
              args, info = tup.values
              storm.emit([info if args == "info" else args + "!", info])
      Exclaim().run()`,
    "multiply.py": `
      import storm
      class Multiply(storm.BasicBolt):
          def process(self, tup):
              request, args = tup.values
              storm.emit([request, [int(args) ** 2, 1.0]])
      Multiply().run()`,
  }).start();
  const [url, square] = [await listening(run, "plain"), await listening(run, "square")];
  t.equal(url, `http://127.0.0.1:${port}/drpc/exclaim`);
  t.match(await call(`${url}/%3Cb%3E/h%C3%A9`), { text: "<b>/hé!", headers: { "content-type": /^text\/plain/ } });
  t.equal((await call(url, { body: "a\nb" })).text, "a\nb!");
  t.equal((await call(url)).text, "!");
  t.match(JSON.parse((await call(`${url}/info`)).text), { id: /^\d+$/, host: "127.0.0.1", port });
  t.equal((await call(`${square}/3037000499`)).text, "[9223372030926249001,1.0]");

  const words = Array.from({ length: 200 }, (_, index) => `word${index}`);
  const answers = await Promise.all(words.map(async (word) => (await call(`${url}/${word}`)).text));
  t.strictSame(
    answers,
    words.map((word) => `${word}!`),
    "each caller gets its own result",
  );
  t.equal((await call(`${url}d`)).status, 404);
  t.equal((await call(`${url}/%E9`)).status, 400);
  t.equal((await call(`${url}?args=1`)).status, 400);
  t.equal(
    (await call(`${url}/a`, { headers: { "sec-fetch-site": "cross-site" } })).status,
    403,
    "as an image on a page",
  );
  exited(t, await stop(run), 0);
});

t.test("behind state, a failed tree fails its request and leaves no trace", async (t) => {
  const run = project(t, {
    "topology.yaml": `
      checkpoint: 10m
      spouts:
        add: { use: drpc, with: { port: 0 } }
        hasty: { use: drpc, with: { port: 0, timeout: 1s } }
      bolts:
        sum: { run: sum.py, inputs: [{ from: add }], outputs: [result, return-info] }
        audit: { run: audit.py, inputs: [{ from: add }, { from: hasty }] }
        reply: { use: reply, inputs: [{ from: sum }] }`,
    "sum.py": `
      from polybolt import Bolt
      class Sum(Bolt):
          def initialize(self, conf, context):
              self.state.setdefault("sum", 0)
          def process(self, tup):
              self.state["sum"] += int(tup["args"])
              self.emit([self.state["sum"], tup["return-info"]])
      Sum().run()`,
    "audit.py": `
      from polybolt import Bolt
      class Audit(Bolt):
          def process(self, tup):
              assert tup["args"] != "13"
      Audit().run()`,
  }).start();
  const url = await listening(run, "add");
  t.equal((await call(`${url}/5`)).json, 5);
  t.equal((await call(`${url}/13`)).status, 500, "though the other branch had a result");
  t.equal((await call(`${url}/five`)).status, 500);
  t.equal((await call(`${url}/2`)).json, 7);
  t.match(await call(await listening(run, "hasty")), { status: 504, json: { error: /timeout of 1s/ } });
  exited(t, await stop(run), 0);
});

t.test("a result in the wrong order fails its request, and says why", async (t) => {
  const run = project(t, {
    "topology.yaml": `
      spouts:
        echo: { use: drpc, with: { port: 0 } }
      bolts:
        swap: { run: swap.py, inputs: [{ from: echo }], outputs: [return-info, result] }
        reply: { use: reply, inputs: [{ from: swap }] }`,
    "swap.py": `
      from polybolt import Bolt
      class Swap(Bolt):
          def process(self, tup):
              self.emit([tup["return-info"], tup["args"]])
      Swap().run()`,
  }).start();
  t.equal((await call(`${await listening(run)}/a`)).status, 500);
  t.match((await stop(run)).stderr, "swap sends [return-info, result], but reply takes [result, return-info]");
});
