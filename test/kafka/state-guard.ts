import { cpSync, rmSync } from "node:fs";
import { exited } from "../support/project.ts";
import {
  committed,
  numbered,
  produce,
  range,
  reaches,
  spoutOf,
  stop,
  totalling,
  transact,
  untilCommitted,
} from "./support.ts";

export function testStateGuard(t, broker) {
  t.test("when state shows after two hosts have joined, the second is refused and the first counts all", async (t) => {
    await broker.createTopic("late", 2);
    const spout = spoutOf(broker, "late", ["n"]);
    const first = totalling(t, spout).start();
    await first.logged(/reads late \(0, 1\)/);
    const second = totalling(t, spout).start();
    await second.logged(/reads late \(1\)/);
    await produce(broker, "late", numbered(0, 1000, 2));
    exited(t, await second.ended, 1);
    t.match(second.stderr, /cannot share the group late: .* was there first, and the topology uses state/);
    await reaches(t, first, range(0, 1000));
  });

  t.test("a group that was counted in one host's state is not for another, unless it starts over", async (t) => {
    await broker.createTopic("owned", 2);
    await produce(broker, "owned", numbered(0, 100, 2));
    const [owner, other] = range(0, 2).map(() => totalling(t, spoutOf(broker, "owned", ["n"])));
    const refusal = /cannot share the group owned: .* in state that this host does not have/;
    const running = owner.start();
    await untilCommitted(broker, "owned", 100, running);
    t.match(await other.run(), { code: 1, stderr: refusal }, "while the owner runs");
    t.match(await other.run(["--fresh"]), { code: 1, stderr: /was there first/ }, "even with --fresh");
    await produce(broker, "owned", numbered(100, 200, 2));
    await reaches(t, running, range(0, 200));

    t.match(await other.run(), { code: 1, stderr: refusal }, "and after it has stopped");
    await reaches(t, other.start(["--fresh"]), range(0, 200));
    t.equal(await committed(broker, "owned"), 200, "a run commits however soon it is stopped");
    t.match(await owner.run(), { code: 1, stderr: refusal }, "the owner has been replaced");
  });

  t.test("an owner that was replaced while it stood still is refused, and commits nothing more", async (t) => {
    await broker.createTopic("stalled", 1);
    await produce(broker, "stalled", numbered(0, 100));
    const spout = spoutOf(broker, "stalled", ["n"], { session_timeout: "6s" });
    const [owner, successor] = [totalling(t, spout).start(), totalling(t, spout)];
    await untilCommitted(broker, "stalled", 100, owner);
    owner.child.kill("SIGSTOP");
    await produce(broker, "stalled", numbered(100, 200));
    await reaches(t, successor.start(["--fresh"]), range(0, 200));
    owner.child.kill("SIGCONT");
    t.match(await owner.ended, { code: 1, stderr: /in state that this host does not have/ });
    await produce(broker, "stalled", numbered(200, 300));
    await reaches(t, successor.start(), range(0, 300));
  });

  t.test("a checkpoint rules over a group that is behind it, and is refused by one that is ahead", async (t) => {
    await broker.createTopic("moved", 1);
    await produce(broker, "moved", numbered(0, 100));
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the topology reads this variable.
    const folder = totalling(t, spoutOf(broker, "moved", ["n"], { group: "${GROUP:-moved}" }));
    const moveTo = (offset) => {
      const topics = [{ name: "moved", partitionOffsets: [{ partition: 0, offset }] }];
      return broker.admin((admin) => admin.alterConsumerGroupOffsets({ groupId: "moved", topics }));
    };
    await reaches(t, folder.start(), range(0, 100));
    await moveTo(10n);
    await produce(broker, "moved", numbered(100, 200));
    await reaches(t, folder.start(), range(0, 200));

    await produce(broker, "moved", numbered(200, 300));
    await moveTo(250n);
    t.match(await folder.run(), { code: 1, stderr: /moved to offset 250 of moved\/0, but .* only up to 200/ });
    await reaches(t, folder.start([], { env: { GROUP: "another" } }), range(0, 300));
  });

  t.test(
    "a checkpoint resumes if only markers lie between it and the group's offset, but not if records do",
    async (t) => {
      await broker.createTopic("marked", 1);
      await produce(broker, "marked", numbered(0, 2));
      const folder = totalling(t, spoutOf(broker, "marked", ["n"]));
      const restoreCheckpoint = () => {
        rmSync(folder.path(".polybolt"), { recursive: true });
        cpSync(folder.path("backup"), folder.path(".polybolt"), { recursive: true });
      };
      await reaches(t, folder.start(), range(0, 2));
      cpSync(folder.path(".polybolt"), folder.path("backup"), { recursive: true });
      await transact(broker, "marked", [['{"n":99}', "abort"]]);
      const run = folder.start();
      await untilCommitted(broker, "marked", 4, run);
      exited(t, await stop(run), 0);

      // This is what a host finds that was killed after its commit and before its next checkpoint.
      restoreCheckpoint();
      await produce(broker, "marked", numbered(2, 4));
      await reaches(t, folder.start(), range(0, 4));
      restoreCheckpoint();
      t.match(await folder.run(), { code: 1, stderr: /moved to offset 6 of marked\/0, but .* only up to 2/ });
    },
  );

  t.test("fixed partitions shard state on purpose, and may not overlap", async (t) => {
    await broker.createTopic("shards", 3);
    const host = (partitions) => totalling(t, spoutOf(broker, "shards", ["n"], { partitions })).start();
    const [low, high] = [host("0-1"), host("2")];
    await Promise.all([low.logged(/reads shards/), high.logged(/reads shards/)]);
    t.match(await host("1").ended, { code: 1, stderr: /has partition 1 too/ });
    await produce(broker, "shards", numbered(0, 300, 3));
    await reaches(
      t,
      low,
      range(0, 300).filter((n) => n % 3 < 2),
    );
    await reaches(
      t,
      high,
      range(0, 300).filter((n) => n % 3 === 2),
    );
  });
}
