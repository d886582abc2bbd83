import { setTimeout } from "node:timers/promises";
import { pythonBolt } from "../support/components.ts";
import { project } from "../support/project.ts";

/** A spout, some Python bolts and a sink, each reading the one before. */
export function chain(t, source, bolts, sink = { use: "stdout" }) {
  const topology = { name: "test", checkpoint: "200ms", spouts: { source }, bolts: {} };
  const scripts = {};
  let from = "source";
  for (const [name, { code, outputs }] of Object.entries(bolts)) {
    scripts[`${name}.py`] = pythonBolt(code);
    topology.bolts[name] = { run: `${name}.py`, outputs, inputs: [{ from }] };
    from = name;
  }
  topology.bolts.sink = { ...sink, inputs: [{ from }] };
  return project(t, { "topology.yaml": topology, ...scripts });
}

/** Passes `n` on with the count and the sum so far, which it keeps in state. */
export const COUNT = {
  outputs: ["n", "count", "sum"],
  code: `
    def initialize(self, conf, context):
        with open("pid", "w") as file:
            file.write(str(os.getpid()))

    def process(self, tup):
        count, total = self.state.get("totals", (0, 0))
        self.state["totals"] = totals = (count + 1, total + int(tup["n"]))
        self.emit([tup["n"], *totals])
  `,
};

/** Passes `n` on, but not before the file `go` exists. */
export const WAIT_FOR_FILE = {
  outputs: ["n"],
  code: `
    def process(self, tup):
        with open("held", "w") as file:
            file.write("yes")
        while not os.path.exists("go"):
            time.sleep(0.02)
        self.emit([tup["n"]])
  `,
};

export const sumBelow = (count) => (count * (count - 1)) / 2;

/** `run.until` for a probe that asks a server. */
export async function eventually(run, probe) {
  while (!(await probe())) {
    if (run.code !== undefined) throw new Error(`the run ended (${run.code}) before ${probe}:\n${run.stderr}`);
    await setTimeout(20);
  }
}

export function stop(run, signal = "SIGINT") {
  run.child.kill(signal);
  return run.ended;
}

export async function deadLetters(folder) {
  return (await folder.cli(["dead-letters", "list", "topology.yaml", "--json"]).ended).rows;
}
