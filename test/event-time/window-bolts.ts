/**
 * One window bolt in each language, which `config` shapes. It collects the `ids` of its tuples, so a result shows exactly which
 * tuples a window has counted. A result has the fields of an input too, so one such bolt can feed another. `fold` and `merge` change
 * their first argument in place, which must not harm another window.
 */
const SOURCES = {
  py: (merge) => `
    from polybolt import Session, Sliding, Tumbling, WindowBolt
    class Collect(WindowBolt):
        def initialize(self, conf, context):
            self.window = {"tumbling": Tumbling, "sliding": Sliding, "session": Session}[conf["kind"]](*conf["sizes"])
            self.lateness, self.late_stream, self.stamp = conf["lateness"], conf.get("late_stream"), conf["stamp"]
        def key(self, tup): return tup["key"]
        def event_time(self, tup): return tup["time"]
        def start(self): return []
        def fold(self, ids, tup):
            ids.extend(tup["ids"])
            return ids
        ${merge ? "def merge(self, earlier, later): return earlier.__iadd__(later)" : ""}
        def result(self, window, ids):
            self.emit([window.key, getattr(window, self.stamp), ids, window.start, window.end])
    Collect().run()`,
  rb: (merge) => `
    require "polybolt"
    class Collect < Polybolt::WindowBolt
      def prepare(conf, _context)
        self.window = { "tumbling" => Tumbling, "sliding" => Sliding, "session" => Session }[conf["kind"]].new(*conf["sizes"])
        self.lateness = conf["lateness"]
        self.late_stream = conf["late_stream"]
      end
      def key(tup) = tup["key"]
      def event_time(tup) = tup["time"]
      def start = []
      def fold(ids, tup) = ids.concat(tup["ids"])
      ${merge ? "def merge(earlier, later) = earlier.concat(later)" : ""}
      def result(window, ids) = emit([window.key, window.public_send(conf["stamp"]), ids, window.start, window.end])
    end
    Collect.new.run`,
  php: (merge) => `
    <?php require 'polybolt.php';
    (new class extends Polybolt\\WindowBolt {
        private string $stamp;
        public function prepare(array $conf, array $context): void {
            $this->window = new ('Polybolt\\\\' . ucfirst($conf['kind']))(...$conf['sizes']);
            $this->lateness = $conf['lateness'];
            $this->lateStream = $conf['late_stream'] ?? null;
            $this->stamp = $conf['stamp'];
        }
        public function key(Polybolt\\Tuple $tup): mixed { return $tup['key']; }
        public function eventTime(Polybolt\\Tuple $tup): mixed { return $tup['time']; }
        public function start(): mixed { return []; }
        public function fold(mixed $ids, Polybolt\\Tuple $tup): mixed { return [...$ids, ...$tup['ids']]; }
        ${merge ? "public function merge(mixed $earlier, mixed $later): mixed { return [...$earlier, ...$later]; }" : ""}
        public function result(Polybolt\\Window $window, mixed $ids): void {
            $this->emit([$window->key, $window->{$this->stamp}, $ids, $window->start, $window->end]);
        }
    })->run();`,
  js: (merge) => `
    import { Session, Sliding, Tumbling, WindowBolt } from "polybolt/adapter";
    new (class extends WindowBolt {
      prepare(conf) {
        this.window = new { tumbling: Tumbling, sliding: Sliding, session: Session }[conf.kind](...conf.sizes);
        this.lateness = conf.lateness;
        this.lateStream = conf.late_stream;
      }
      key(tup) { return tup.get("key"); }
      eventTime(tup) { return tup.get("time"); }
      start() { return []; }
      fold(ids, tup) { ids.push(...tup.get("ids")); return ids; }
      ${merge ? "merge(earlier, later) { earlier.push(...later); return earlier; }" : ""}
      result(window, ids) { this.emit([window.key, window[this.conf.stamp], ids, window.start, window.end]); }
    })().run();`,
};

export const LANGUAGES = Object.keys(SOURCES);
export const EVENT_FIELDS = ["key", "time", "ids"];
export const RESULT_FIELDS = [...EVENT_FIELDS, "start", "end"];

/** The scripts that `windowBolt` names. */
export const SCRIPTS = Object.fromEntries(
  LANGUAGES.flatMap((language) => [
    [`fold.${language}`, SOURCES[language](false)],
    [`merge.${language}`, SOURCES[language](true)],
  ]),
);

/** The topology's entry for a window bolt. `stamp` says whether a result's `time` is the `start` or the `end` of its window. */
export function windowBolt(sources: string[], shape = {}, inputFields = EVENT_FIELDS) {
  const defaults = { language: "py", kind: "tumbling", sizes: [60], lateness: 0, stamp: "start", parallelism: 1 };
  const { language, merge, lateStream, parallelism, ...config } = {
    merge: true,
    lateStream: false,
    ...defaults,
    ...shape,
  };
  return {
    run: `${merge ? "merge" : "fold"}.${language}`,
    parallelism,
    config: { ...config, ...(lateStream && { late_stream: "late" }) },
    inputs: sources.map((from) => ({ from, grouping: "fields", fields: ["key"] })),
    outputs: { default: RESULT_FIELDS, ...(lateStream && { late: inputFields }) },
  };
}

export const fileSpout = (path: string, options = {}) => ({
  use: "file",
  with: { path, ...options },
  outputs: EVENT_FIELDS,
});

export const fileSink = (path: string, from: string, stream = "default") => ({
  use: "file",
  with: { path },
  inputs: [{ from, stream }],
});
