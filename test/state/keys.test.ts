import t from "tap";
import { exited, project } from "../support/project.ts";

/** Each bolt stores under a date without reading first, and under a key that cannot be saved for the line "bad". */
const BOLTS = {
  py: `
    from datetime import date
    from polybolt import Bolt
    class Days(Bolt):
        def process(self, tup):
            self.state[object() if tup["line"] == "bad" else ("shop", date.fromisoformat(tup["line"]))] = 1
        def finish(self):
            for _, day in self.state:
                self.emit({"day": day.day})
    Days().run()`,
  rb: `
    require "date"
    require "polybolt"
    class Days < Polybolt::Bolt
      def process(tup) = state[tup[:line] == "bad" ? Object.new : ["shop", Date.iso8601(tup[:line])]] = 1
      def finish = state.each_key { |_, day| emit({ day: day.day }) }
    end
    Days.new.run`,
  php: `<?php
    require 'polybolt.php';
    (new class extends Polybolt\\Bolt {
        public function process(Polybolt\\Tuple $tup) {
            $this->state[$tup['line'] === 'bad' ? new stdClass() : ['shop', new DateTimeImmutable($tup['line'])]] = 1;
        }
        public function finish() {
            foreach ($this->state->keys() as [, $day]) $this->emit(['day' => (int) $day->format('j')]);
        }
    })->run();`,
  ts: `
    import { Bolt } from "polybolt/adapter";
    new (class extends Bolt {
      process(tuple) {
        this.state.set(tuple.get("line") === "bad" ? {} : ["shop", new Date(tuple.get("line"))], 1);
      }
      finish() {
        for (const [, day] of this.state.keys()) this.emit({ day: day.getUTCDate() });
      }
    })().run();`,
};

t.jobs = 2;

for (const [language, script] of Object.entries(BOLTS)) {
  t.test(`${language}: dates are keys, and a key that cannot be saved costs only its own tuple`, async (t) => {
    const days = Array.from({ length: 28 }, (_, i) => i + 1);
    const lines = days.map((day) => `2026-02-${String(day).padStart(2, "0")}`).toSpliced(20, 0, "bad");
    const folder = project(t, {
      "topology.yaml": {
        attempts: 1,
        spouts: { lines: { use: "file", with: { path: "in.txt" } } },
        bolts: {
          days: { run: `days.${language}`, inputs: [{ from: "lines" }], outputs: ["day"] },
          print: { use: "stdout", inputs: [{ from: "days" }] },
        },
      },
      "in.txt": lines.join("\n"),
      [`days.${language}`]: script,
    });
    const run = await folder.run();
    exited(t, run, 3);
    t.strictSame(
      run.rows.map(({ day }) => day).sort((a, b) => a - b),
      days,
    );
    const letters = await folder.cli(["dead-letters", "list", "topology.yaml"]).ended;
    t.match(letters.stdout, /bad/);
    t.match(run.stderr, /cannot be a key|A key must be/);
  });
}
