import t from "tap";
import { Bolt, Float, Spout, Tumbling, WindowBolt } from "../src/index.ts";
import { testBolt, testSpout } from "../src/testing/index.ts";

t.test("an exception drops the input's emits, fails it and rolls state back", async (t) => {
  class Count extends Bolt {
    process(tuple) {
      const word = tuple.get("word");
      this.state.set("seen", (this.state.get("seen") ?? 0) + 1);
      this.emit([word]);
      if (word === "bad") this.emit([new Date()]);
    }
    processTick() {
      this.log(this.conf.greeting, "warn");
    }
  }
  const bolt = await testBolt(new Count(), { inputs: ["word"], outputs: ["word"], conf: { greeting: "hi" } });
  await bolt.feed(["a"], ["bad"], [new Float(1)]);
  await bolt.tick();
  t.strictSame(bolt.emitted(), [["a"], [new Float(1)]]);
  t.strictSame([bolt.acked, bolt.emits[0].anchors], [bolt.emitted(), [["a"]]]);
  t.match(bolt.failed, [{ values: ["bad"], error: /field "word" holds an instance of Date/ }]);
  t.strictSame([bolt.state.get("seen"), bolt.logs], [2, [{ level: "warn", message: "hi" }]]);
  await t.rejects(bolt.feed(["too", "wide"]), /got 2 values/);
  await t.rejects(bolt.feedFrom({ stream: "other" }, ["a"]), /Give the fields/);
});

t.test("a batch shares its emits and its fate, but for tuples settled by hand", async (t) => {
  class Many extends Bolt {
    processMany(batch) {
      const words = batch.column("word");
      if (words.includes("skip")) this.fail([...batch][words.indexOf("skip")]);
      this.emitColumns([words, words.includes("bad") ? [] : words.map((word) => word.length)]);
    }
  }
  const bolt = await testBolt(new Many(), { inputs: ["word"], outputs: ["word", "length"] });
  await bolt.feed(["a"], ["bb"]);
  await bolt.feed(["skip"], ["bad"], ["c"]);
  t.strictSame(bolt.emitted().flat(), ["a", 1, "bb", 2]);
  t.strictSame([bolt.emits[1].anchors.flat(), bolt.acked.flat()].flat(), ["a", "bb", "a", "bb"]);
  t.match(bolt.failed, [{ values: ["skip"], error: undefined }, { error: /equally long/ }, { values: ["c"] }]);
});

t.test("a bolt that cannot work is refused", async (t) => {
  const having = (members) => testBolt(Object.defineProperties(new Bolt(), Object.getOwnPropertyDescriptors(members)));
  await t.rejects(having({}), /must define process/);
  await t.rejects(having({ process() {}, processMany() {} }), /only one/);
  await t.rejects(having({ process() {}, state: new Map() }), /field named state/);
});

t.test("a spout is asked for tuples and told their outcomes", async (t) => {
  class Queue extends Spout {
    queue = ["a", "b"];
    nextTuple() {
      const id = this.queue.shift();
      if (id === undefined) this.done();
      else this.emit([id], { id });
    }
    ack = (id) => this.state.set("acked", id);
    fail = (id) => this.queue.push(id);
  }
  const spout = await testSpout(new Queue(), { outputs: ["id"] });
  t.strictSame([await spout.next(), spout.done], [[["a"]], false]);
  await spout.fail(spout.emits[0]);
  t.strictSame([await spout.next(9), spout.done], [[["b"], ["a"]], true]);
  await spout.ack(spout.emits[1]);
  t.equal(spout.state.get("acked"), "b");
});

t.test("emit takes an object with exactly the fields", async (t) => {
  class Relay extends Bolt {
    process = (tuple) => this.emit(tuple.get("right") ?? tuple.toObject());
  }
  const bolt = await testBolt(new Relay(), { inputs: ["right", "left"], outputs: ["left", "right"] });
  await bolt.feed([null, 1], [{ left: 1 }, 0], [{ left: 1, right: 2, other: 3 }, 0]);
  t.strictSame(bolt.emitted(), [[1, null]]);
  t.match(bolt.failed, [
    { error: /keys \[left\] for the fields \[left, right\]/ },
    { error: /other\] for the fields/ },
  ]);
});

t.test("dates are keys of timers and windows, even if a hook changes the one that it is given", async (t) => {
  class Days extends WindowBolt {
    window = new Tumbling(10);
    key(tuple) {
      this.setTimer(["shop", new Date(tuple.get("ms"))], { after: 1 });
      return new Date(tuple.get("ms"));
    }
    start = () => 0;
    fold = (count) => count + 1;
    onTimer = ([, day]) => this.emit([day.setTime(day.getTime() + 1)]);
    result = ({ key }, count) => this.emit([[key.getTime(), count]]);
  }
  const bolt = await testBolt(new Days(), { inputs: ["ms"], outputs: ["value"] });
  await bolt.feed([5], [5]);
  await bolt.advance(10);
  await bolt.finish();
  t.strictSame(bolt.emitted(), [[6], [[5, 2]]]);
});
