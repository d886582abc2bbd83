// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are variables of a topology file.
import { stringify } from "yaml";

export const TOTAL = 300;
/** Tuples from this one on wait in the Ruby bolt until the file `gate` exists. */
const HELD_FROM = 100;

/** Python numbers the tuples, Ruby sends them on directly, and PHP writes them down. A copy goes through Redis. */
export function numbersProject(out: string) {
  const redis = { url: "redis://:${TEST_REDIS_PASSWORD}@127.0.0.1:${TEST_REDIS_PORT}", stream: "copies" };
  const topology = {
    name: "numbers",
    timeout: "10s",
    liveness: "10m",
    config: { out, "topology.workers": 2 },
    spouts: {
      count: { run: "count.py", outputs: ["n", "load"], max_pending: 20 },
      copies: { use: "redis", with: { ...redis, values: "json" }, outputs: ["n"] },
    },
    bolts: {
      relay: {
        run: "lib/relay.rb",
        parallelism: 2,
        inputs: [{ from: "count", grouping: "fields", fields: ["n"] }],
        outputs: { aimed: ["n", "load"], copied: ["n"] },
      },
      sink: {
        run: "sink.php",
        cwd: "lib",
        parallelism: 2,
        tick: "1s",
        env: { GREETING: "it's $${HOME}" },
        config: { own: { list: [1, "$${two}", "é😀"] } },
        inputs: [{ from: "relay", stream: "aimed", grouping: "direct" }],
      },
      store: { use: "redis", with: { ...redis, values: "json" }, inputs: [{ from: "relay", stream: "copied" }] },
      copy: { run: "copy.ts", inputs: [{ from: "copies", grouping: "partial-key", fields: ["n"] }] },
    },
  };
  return {
    "topology.yaml": stringify(topology),
    "lib/note.txt": "from the jar",
    "count.py": `
      import os
      from pathlib import Path
      from polybolt import Spout

      class Count(Spout):
          def initialize(self, conf, context):
              self.n = 0
              with Path(conf["out"], "spout-workers").open("a") as file:
                  file.write(f"{os.getppid()}\\n")
              self.report_metric("starts", 1)

          def next_tuple(self):
              if self.n < ${TOTAL}:
                  self.emit([self.n, {"list": [0.1 + 0.2, 2**62, "é\\x7f"]}])
                  self.n += 1

      Count().run()`,
    "lib/relay.rb": `
      require "polybolt"

      class Relay < Polybolt::Bolt
        def process(tup)
          n = tup["n"]
          hold if n >= ${HELD_FROM}
          sinks = context["task->component"].select { |_, name| name == "sink" }.keys.map(&:to_i).sort
          emit([n, tup["load"]], stream: "aimed", direct_task: sinks[n % 2])
          emit([n], stream: "copied")
        end

        def hold
          File.write(File.join(conf["out"], "held-in-#{Process.ppid}"), "")
          sleep 0.1 until File.exist?(File.join(conf["out"], "gate"))
        end
      end

      Relay.new.run`,
    "sink.php": `
      <?php
      require 'polybolt.php';

      final class Sink extends Polybolt\\Bolt
      {
          private array $settings;
          private int $task;

          public function prepare(array $conf, array $context): void
          {
              [$this->settings, $this->task] = [$conf, $context['taskid']];
          }

          public function process(Polybolt\\Tuple $tup): void
          {
              $this->write('sink', ['n' => $tup['n'], 'load' => json_encode($tup['load']), 'task' => $this->task]);
          }

          public function processTick(): void
          {
              $this->write('ticks', [
                  'own' => $this->settings['own'],
                  'timeout' => $this->settings['topology.message.timeout.secs'],
                  'greeting' => getenv('GREETING'),
                  'password' => getenv('TEST_REDIS_PASSWORD'),
                  'note' => file_get_contents('note.txt'),
              ]);
          }

          private function write(string $name, array $row): void
          {
              file_put_contents($this->settings['out'] . "/$name", json_encode($row) . "\\n", FILE_APPEND);
          }
      }

      (new Sink())->run();`,
    "copy.ts": `
      import { appendFileSync } from "node:fs";
      import { Bolt, type Tuple } from "polybolt/adapter";

      class Copy extends Bolt {
        process(tuple: Tuple) {
          appendFileSync(this.conf.out + "/copies", JSON.stringify({ n: tuple.get("n") }) + "\\n");
        }
      }

      new Copy().run();`,
  };
}
