import { readFileSync } from "node:fs";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { print, sorted } from "../support/components.ts";
import { exited, project } from "../support/project.ts";

const WORDS = ["rain", "été", "雨", "end", "shy"];

/** Each spout replays what fails. Each bolt adds its language to a word, but fails "shy" the first time. */
const COMPONENTS = {
  "spout.py": `
    import storm

    class Words(storm.Spout):
        def initialize(self, conf, context):
            self.left = conf["words"]

        def nextTuple(self):
            if self.left:
                word = self.left.pop(0)
                storm.emit([word, "py"], id=word)

        def fail(self, word):
            self.left.append(word)

    Words().run()
  `,
  "bolt.py": `
    import storm

    class Sign(storm.BasicBolt):
        refused = set()

        def process(self, tup):
            word, origin = tup.values
            if word == "shy" and origin == "py" and not self.refused:
                self.refused.add(word)
                raise ValueError("not yet")
            storm.emit([word, origin + " py"])

    Sign().run()
  `,
  "spout.rb": `
    require "./storm"

    class Words < Storm::Spout
      def open(conf, context)
        @left = conf["words"]
      end

      def nextTuple
        word = @left.shift
        emit([word, "rb"], id: word) if word
      end

      def fail(word)
        @left << word
      end
    end

    Words.new.run
  `,
  "bolt.rb": `
    require "./storm"

    class Sign < Storm::Bolt
      def process(tup)
        word, origin = tup.values
        if word == "shy" && origin == "rb py" && !@refused
          @refused = true
          return fail(tup)
        end
        emit([word, origin + " rb"], anchor: tup)
        ack(tup)
      end
    end

    Sign.new.run
  `,
  "spout.js": `
    const storm = require("./storm");

    class Words extends storm.Spout {
      initialize(conf, context, done) {
        this.left = conf.words;
        done();
      }

      nextTuple(done) {
        const word = this.left.shift();
        if (word) this.emit({ tuple: [word, "js"], id: word }, () => {});
        done();
      }

      ack(word, done) {
        done();
      }

      fail(word, done) {
        this.left.push(word);
        done();
      }
    }

    new Words().run();
  `,
  "bolt.js": `
    const storm = require("./storm");

    class Sign extends storm.BasicBolt {
      process({ id, values: [word, origin] }, done) {
        if (word === "shy" && origin === "js py rb" && !this.refused) {
          this.refused = true;
          return done(new Error("not yet"));
        }
        this.emit({ tuple: [word, origin + " js"], anchorTupleId: id }, () => {});
        done();
      }
    }

    new Sign().run();
  `,
};

const LANGUAGES = ["py", "rb", "js"];
const ADAPTERS = Object.fromEntries(
  LANGUAGES.map((language) => [`storm.${language}`, readFileSync(packagePath(`.tools/storm/storm.${language}`))]),
);

t.test("Storm's own three adapters, as spouts and as a chain of bolts", async (t) => {
  const outputs = ["word", "route"];
  const spouts = Object.fromEntries(
    LANGUAGES.map((language) => [`${language}-words`, { run: `spout.${language}`, outputs }]),
  );
  const sign = (language, ...sources) => ({
    run: `bolt.${language}`,
    inputs: sources.map((from) => ({ from })),
    outputs,
  });
  const bolts = { py: sign("py", ...Object.keys(spouts)), rb: sign("rb", "py"), js: sign("js", "rb") };
  const run = await project(t, {
    ...ADAPTERS,
    ...COMPONENTS,
    "topology.yaml": { config: { words: WORDS }, spouts, bolts: { ...bolts, print: print("js") } },
  }).run(["--until-idle", "500ms"]);
  exited(t, run, 0);

  t.strictSame(
    sorted(run.rows),
    sorted(LANGUAGES.flatMap((language) => WORDS.map((word) => ({ word, route: `${language} py rb js` })))),
  );
  const { components } = run.summary;
  const classic = { protocol: "classic", failed: 1, restarts: 0 };
  for (const name of Object.keys(bolts)) t.hasStrict(components[name], classic, name);
  for (const name of Object.keys(spouts)) {
    t.hasStrict(components[name], { ...classic, emitted: WORDS.length + 1, acked: WORDS.length }, name);
  }
  t.match(run.stderr, "ValueError: not yet", "a reported error is in the log");
});
