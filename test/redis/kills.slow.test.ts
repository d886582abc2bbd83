import { rmSync } from "node:fs";
import t from "tap";
import { range } from "../support/components.ts";
import { exited } from "../support/project.ts";
import { redisServer } from "./server.ts";
import { COUNT, chain, deadLetters, eventually, stop, sumBelow } from "./topologies.ts";

const RECORDS = 200_000;
const PART = RECORDS / 4;
const redis = await redisServer(t);
const { client } = redis;

/** Each part of the input is added just before a kill, so that there is always work in flight. */
async function survive(t, name, bolt) {
  const [input, output] = [`${name}-in`, `${name}-out`];
  const folder = chain(t, { ...redis.use(input), outputs: ["n"] }, { bolt }, redis.use(output));
  const lastN = async () => Number((await client.xrevrange(output, "+", "-", "COUNT", 1))[0]?.[1][1] ?? -1);
  let run = folder.start();
  const addPart = async (part) => {
    await eventually(run, async () => (await lastN()) >= part * PART - PART / 2);
    await redis.fill(input, PART, part * PART);
    const isUnderWay = async () => (await redis.pending(input)) > PART / 50 || (await lastN()) >= part * PART;
    await eventually(run, isUnderWay);
  };
  await redis.fill(input, PART);

  await addPart(1);
  process.kill(Number(folder.read("pid")), "SIGKILL");
  await run.logged(/restarting it/);

  await addPart(2);
  await stop(run, "SIGKILL");
  const killed = run;
  run = folder.start();
  await eventually(run, async () => (await lastN()) >= 2.5 * PART);

  await addPart(3);
  await redis.kill();
  await run.logged(/is unavailable/);
  await redis.start();
  const isDrained = async () => {
    const [[, group]] = await client.multi().xinfo("GROUPS", input).exec();
    const [[lastId]] = await client.xrevrange(input, "+", "-", "COUNT", 1);
    return group[0].includes(lastId) && (await redis.pending(input)) === 0;
  };
  await eventually(run, isDrained);
  exited(t, await stop(run), 0);
  t.match(run.stderr, /\d is back/);
  t.notMatch(killed.stderr + run.stderr, /dead letter \(/);

  const rows = await redis.entries(output);
  t.equal(new Set(rows.map(([, n]) => n)).size, RECORDS, "none is lost");
  await client.del(input, output);
  return rows;
}

t.test("no record is lost when a bolt, the host and the server are killed", async (t) => {
  const code = COUNT.code.replace(/count, total = .*/s, 'self.emit([tup["n"]])\n');
  await survive(t, "plain", { outputs: ["n"], code });
});

t.test("and state counts each of them once", async (t) => {
  const rows = await survive(t, "counted", COUNT);
  const [, , , count, , sum] = rows.reduce((highest, row) => (Number(row[3]) >= Number(highest[3]) ? row : highest));
  t.strictSame([count, sum].map(Number), [RECORDS, sumBelow(RECORDS)]);
});

t.test(
  "without state, the file and the dead letters are exact after kills before and after a checkpoint",
  async (t) => {
    const code = `
    def process(self, tup):
        if tup["n"] == "1500" and not os.path.exists("held"):
            with open("held", "w") as file:
                file.write("yes")
            time.sleep(60)
        self.emit([int(tup["n"])])
  `;
    const source = { ...redis.use("exact", { consumer: "me" }), outputs: ["n"] };
    const folder = chain(t, source, { bolt: { code, outputs: ["n"] } }, { use: "file", with: { path: "out.jsonl" } });
    const addPart = async (part) => {
      await client.xadd("exact", "*", "other", part);
      await redis.fill("exact", 1000, part * 1000);
    };
    const drain = (run, rows) =>
      eventually(run, async () => folder.rows("out.jsonl").length >= rows && (await redis.pending("exact")) === 0);
    await addPart(0);
    const first = folder.start();
    await drain(first, 1000);
    await addPart(1);
    await first.written("held");
    await stop(first, "SIGKILL");
    const second = folder.start();
    await drain(second, 2000);
    await stop(second, "SIGKILL");

    // As if no XACK had reached the server, and the host had been given more entries that no checkpoint has.
    await addPart(2);
    await client.xgroup("SETID", "exact", "test.source", 0);
    await client.xreadgroup("GROUP", "test.source", "me", "STREAMS", "exact", ">");
    const third = folder.start();
    await drain(third, 3000);
    await stop(third);
    const numbers = () => folder.rows("out.jsonl").map(({ n }) => n);
    t.strictSame(
      numbers().sort((a, b) => a - b),
      range(3000),
    );
    t.equal((await deadLetters(folder)).length, 3);

    rmSync(folder.path("out.jsonl"));
    const [, , [thirdLastId]] = await client.xrevrange("exact", "+", "-", "COUNT", 3);
    await client.xgroup("SETID", "exact", "test.source", thirdLastId);
    const fourth = folder.start();
    await drain(fourth, 2);
    await stop(fourth);
    t.strictSame(numbers(), [2998, 2999], "the user may move the group back, and remove the file");
  },
);
