import { readFileSync } from "node:fs";
import tap from "tap";
import { packagePath } from "../../../src/base/package-root.ts";
import { loadTopology } from "../../../src/topology/load.ts";
import { exited, project } from "../../support/project.ts";

const SPOUT = "org.apache.storm.flux.wrappers.spouts.FluxShellSpout";
const BOLT = "org.apache.storm.flux.wrappers.bolts.FluxShellBolt";
const KAFKA = "org.apache.storm.kafka.spout";

const placeholder = (key) => `\${${key}}`;
const shell = (id, className, more = {}) => ({ id, className, constructorArgs: [["sh", "a.sh"], ["n"]], ...more });
const stream = (from, to, grouping = {}) => ({ from, to, grouping: { type: "SHUFFLE", ...grouping } });

async function load(t, files, filter?) {
  const folder = project(t, { "resources/a.sh": "", ...files });
  return { folder, ...(await loadTopology(folder.path("flux.yaml"), { filter: filter && folder.path(filter) })) };
}

async function problems(t, files, flags = []) {
  const run = await project(t, { "resources/a.sh": "", ...files }).cli(["check", "flux.yaml", ...flags]).ended;
  exited(t, run, 2);
  return run.stderr.trim().split("\n");
}

function matchLines(t, lines, patterns) {
  t.equal(lines.length, patterns.length, "as many problems", { lines });
  t.match(lines, patterns);
}

tap.test("a Flux file with Storm's and pystorm's components runs, filtered", async (t) => {
  const folder = project(t, {
    "dev.properties": "# Settings\nname = sums\nfactors: [2, \\\n   3]\n",
    "flux.yaml": `
      name: \${name}  # not \${this}
      includes: [{ file: source.yaml, resource: true }]
      bolts:
        - id: times
          className: ${BOLT}
          constructorArgs: [[python3, times.py, \${factors[1]}]]
          configMethods: [{ name: setEnv, args: [{ OUT: \${ENV-RESULTS} }] }]
      streams:
        - { from: numbers, to: times, grouping: { type: FIELDS, streamId: odd, args: [n] } }
      `,
    "source.yaml": `
      spouts:
        - id: numbers
          className: ${SPOUT}
          constructorArgs: [[python3, numbers_spout.py]]
          configMethods: [{ name: setNamedStream, args: [odd, [n]] }]
      `,
    "resources/storm.py": readFileSync(packagePath(".tools/storm/storm.py")),
    "resources/numbers_spout.py": `
      import storm
      left = [5, 3, 1]
      class Numbers(storm.Spout):
          def nextTuple(self):
              if left:
                  storm.emit([left.pop()], stream="odd", id=len(left))
      Numbers().run()
      `,
    "resources/times.py": `
      import os, sys, pystorm
      class Times(pystorm.Bolt):
          def process(self, tup):
              with open(os.environ["OUT"], "a") as out:
                  print(tup.values.n * int(sys.argv[1]), file=out)
      Times().run()
      `,
  });
  const flags = ["flux.yaml", "--filter", "dev.properties"];
  const run = folder.cli(["run", ...flags, "--env-filter"], { env: { RESULTS: "out.txt" } });
  await run.until(() => folder.read("resources/out.txt").endsWith("15\n"));
  t.equal(folder.read("resources/out.txt"), "3\n9\n15\n");
  t.match((await folder.cli(["status", "flux.yaml"]).ended).stderr, /^flux.yaml:1:7: \$\{name\} has no value/);
  exited(t, await folder.cli(["stop", ...flags]).ended, 0);
  exited(t, await run.ended, 0);
});

tap.test("tasks, config, environment and every grouping carry over", async (t) => {
  const types = ["SHUFFLE", "ALL", "GLOBAL", "NONE", "LOCAL_OR_SHUFFLE"];
  const { spouts, bolts, folder } = await load(t, {
    "a.sh": "",
    "flux.yaml": {
      config: {
        "topology.message.timeout.secs": 5,
        "topology.max.spout.pending": 7,
        "topology.max.task.parallelism": 6,
      },
      components: [{ id: "key", className: "org.apache.storm.tuple.Fields", constructorArgs: [["n"]] }],
      spouts: [shell("s", SPOUT, { parallelism: 2, numTasks: 4 })],
      bolts: [
        ...types.map((type) => shell(type, BOLT, { parallelism: 9 })),
        shell("partial", BOLT, {
          properties: [{ name: "env", value: { PATH: "/more" } }],
          configMethods: [{ name: "addComponentConfig", args: ["topology.tick.tuple.freq.secs", 3] }],
        }),
        shell("direct", BOLT),
        shell("unreached", BOLT),
      ],
      streams: [
        ...types.map((type) => stream("s", type, { type })),
        stream("s", "partial", {
          type: "CUSTOM",
          customClass: { className: "org.apache.storm.grouping.PartialKeyGrouping", constructorArgs: [{ ref: "key" }] },
        }),
        stream("partial", "direct", { type: "DIRECT" }),
      ],
    },
  });
  t.match(spouts[0], {
    parallelism: 4,
    maxPending: 7,
    source: { cwd: folder.path("resources"), run: ["sh", folder.path("resources/a.sh")] },
  });
  t.same(
    bolts.map(({ inputs }) => inputs[0].grouping.type),
    ["shuffle", "all", "global", "none", "local-or-shuffle", "partial-key", "direct"],
  );
  t.match(bolts[0], { parallelism: 6, timeoutMs: 5000 });
  t.match(bolts[5], { tickMs: 3000, source: { env: { PATH: `${process.env.PATH}:/more` } } });
});

tap.test("what is set first wins, unless an include overrides it", async (t) => {
  const included = (name) => ({
    name,
    config: { [name]: name, shared: name },
    spouts: [shell(name, SPOUT, { parallelism: 2 })],
  });
  const { name, spouts } = await load(t, {
    "flux.yaml": {
      name: "main",
      config: { weak: "main", strong: "main" },
      spouts: [shell("weak", SPOUT), shell("strong", SPOUT)],
      includes: [{ file: "strong.yaml", override: true }, { file: "weak.yaml" }],
    },
    "weak.yaml": included("weak"),
    "strong.yaml": included("strong"),
  });
  t.equal(name, "strong");
  t.same(spouts[0].config, { weak: "main", strong: "strong", shared: "strong" });
  t.same(
    spouts.map((spout) => spout.parallelism),
    [1, 2],
  );
});

tap.test("YAML and properties are read as Flux reads them, however they were saved", async (t) => {
  const saved = (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`);
  const { spouts } = await load(
    t,
    {
      "p.properties": saved("city Z\\u00fcrich\n"),
      "flux.yaml": saved(
        `config: { a: 1, a: yes, b: "no", c: ${placeholder("city")} }\n` +
          `spouts: [{ id: s, className: ${SPOUT}, constructorArgs: [[sh, a.sh, 1.10, "${placeholder("HOME")}"], [n, on]] }]\n`,
      ),
    },
    "p.properties",
  );
  t.strictSame(spouts[0].config, { a: true, b: "no", c: "Zürich" });
  t.same(spouts[0].source.run, ["sh", "a.sh", "1.10", placeholder("HOME")]);
  t.same(spouts[0].outputs.get("default"), ["n", "on"]);
});

function kafkaFlux(builder) {
  return {
    components: [
      { id: "translator", className: "com.acme.OnlyValue" },
      {
        id: "builder",
        className: `${KAFKA}.KafkaSpoutConfig$Builder`,
        constructorArgs: ["a:1,b:2", ["orders"]],
        ...builder,
      },
      { id: "config", className: `${KAFKA}.KafkaSpoutConfig`, constructorArgs: [{ ref: "builder" }] },
    ],
    spouts: [{ id: "k", className: `${KAFKA}.KafkaSpout`, constructorArgs: [{ ref: "config" }], parallelism: 6 }],
  };
}

tap.test("KafkaSpout becomes the kafka spout, with Storm's fields", async (t) => {
  const jaas = 'org.apache.kafka.common.security.plain.PlainLoginModule required username="me" password="hush\\"1";';
  const { spouts, secrets } = await load(t, {
    "flux.yaml": kafkaFlux({
      properties: [{ name: "firstPollOffsetStrategy", value: "UNCOMMITTED_LATEST" }],
      configMethods: [
        { name: "setProp", args: ["group.id", "g"] },
        {
          name: "setProp",
          args: [{ "security.protocol": "SASL_SSL", "sasl.mechanism": "PLAIN", "sasl.jaas.config": jaas }],
        },
        { name: "setOffsetCommitPeriodMs", args: [100] },
      ],
    }),
  });
  t.same(spouts[0].outputs.get("default"), ["topic", "partition", "offset", "key", "value"]);
  t.has(spouts[0].source.options, {
    brokers: ["a:1", "b:2"],
    topic: ["orders"],
    group: "g",
    start: "latest",
    format: "text",
    tls: true,
    sasl: "plain",
    username: "me",
  });
  t.same(secrets.texts, ['hush"1']);
});

tap.test("what would change a Kafka spout's tuples is refused", async (t) => {
  const flux = kafkaFlux({
    properties: [
      { name: "recordTranslator", ref: "translator" },
      { name: "firstPollOffsetStrategy", value: "TIMESTAMP" },
    ],
    configMethods: [
      { name: "setProp", args: [{ "value.deserializer": "com.acme.Avro", "ssl.truststore.location": "x" }] },
    ],
  });
  matchLines(t, await problems(t, { "flux.yaml": flux }), [
    /com.acme.OnlyValue/,
    /"TIMESTAMP"/,
    /com.acme.Avro/,
    /ssl.truststore/,
  ]);
});

tap.test("every problem comes at once, at its place in its file, and none follows from another", async (t) => {
  const files = {
    "p.properties": "tasks=2",
    "flux.yaml": `
      includes: [{ file: more.yaml }]
      spouts:
        - id: feed
          className: com.acme.Feed
      bolts:
        - id: split
          className: ${BOLT}
          constructorArgs: [[sh, b.sh], [word]]
          parallelism: \${task}
          configMethods: [{ name: setNamedStraem, args: [a, [b]] }]
      streams:
        - { from: feed, to: split, grouping: { type: shuffle } }
        - { from: split, to: count, grouping: { type: FIELDS, args: [wrod] } }
        - { from: feed, to: count, grouping: { type: CUSTOM, customClass: { className: com.acme.Route } } }
        - { from: feed, to: cuont, grouping: { type: ALL } }
      `,
    "more.yaml": "bolts:\n  - { id: count, className: com.acme.Count, paralelism: 2 }\n",
  };
  matchLines(t, await problems(t, files, ["--filter", "p.properties"]), [
    /^flux.yaml:4:16: the spout "feed" is the Java class com.acme.Feed/,
    /^flux.yaml:8:23: .*there is no script .*b.sh/,
    /^flux.yaml:9:18: \$\{task\} has no value: p.properties lacks "task"; did you mean "tasks"/,
    /^flux.yaml:10:29: .*did you mean "setNamedStream"/,
    /^flux.yaml:12:48: .*did you mean "SHUFFLE"/,
    /^flux.yaml:13:63: .*did you mean "word"/,
    /^flux.yaml:14:82: this grouping is the Java class com.acme.Route/,
    /^flux.yaml:15:23: there is no bolt "cuont"; did you mean "count"/,
    /^more.yaml:2:29: the bolt "count" is the Java class com.acme.Count/,
    /^more.yaml:2:45: .*did you mean "parallelism"/,
  ]);
});

tap.test("a fault that comes from substitution says so", async (t) => {
  const flux = {
    spouts: [shell("s", SPOUT, { constructorArgs: [["sh", "a.sh"], [placeholder("field")]] })],
    bolts: [shell("b", BOLT)],
    streams: [stream("s", "b", { type: "FIELDS", args: ["n"] })],
  };
  matchLines(t, await problems(t, { "flux.yaml": flux }), [/has no value: name a properties file with --filter/]);
  const lines = await problems(t, { "flux.yaml": flux, p: 'field="n"' }, ["--filter", "p"]);
  t.match(lines.at(-1), /quotes in a properties file/);
});

tap.test("a topology built in Java, a missing include and a misplaced flag are refused", async (t) => {
  matchLines(
    t,
    await problems(t, { "flux.yaml": "topologySource: { className: com.acme.Job }\nincludes: [{ file: gone.yaml }]" }),
    [/^flux.yaml:1:30: .*com.acme.Job/, /^flux.yaml:2:20: there is no file to include at gone.yaml/],
  );
  matchLines(t, await problems(t, { "flux.yaml": "spouts: { a: { use: stdin } }" }, ["--env-filter"]), [
    /is no Flux file/,
  ]);
});

tap.test("a component's own config overrides the topology's and addComponentConfig", async (t) => {
  const configMethods = ["a", "b"].map((key) => ({ name: "addComponentConfig", args: [key, "method"] }));
  const config = { b: "own", "topology.tasks": 3, "topology.tick.tuple.freq.secs": 2 };
  const { spouts, bolts } = await load(t, {
    "flux.yaml": {
      config: { a: "top", b: "top", c: "top" },
      spouts: [shell("source", SPOUT, { config: { "topology.max.spout.pending": 5 } })],
      bolts: [shell("work", BOLT, { configMethods, config })],
      streams: [stream("source", "work")],
    },
  });
  t.has(spouts[0], { maxPending: 5, config: { b: "top" } });
  t.has(bolts[0], { parallelism: 3, tickMs: 2000, config: { a: "method", b: "own", c: "top" } });
});
