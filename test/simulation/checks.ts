import assert from "node:assert/strict";
import { Graph } from "../../src/model/graph.ts";

/** Checks the promises of docs/state.md and docs/faults.md on a finished simulation. Returns the names of those that applied. */
export function checkEnding(simulation) {
  const { summary, world, roots } = simulation;
  const poison = roots.find(({ number }) => simulation.isPoison(number));
  // A bolt that has never worked and keeps crashing ends the run, as it should.
  if (poison && summary.error?.startsWith("gave up") && summary.components[world.poison.bolt].acked === 0) return [];
  assert.deepEqual([summary.status, summary.error, summary.unfinished], ["completed", undefined, 0]);
  const letters = poison && poison.spout.kind !== "replays" ? [poison.number] : [];
  assert.deepEqual(simulation.letters, letters, "only the poison root is a dead letter, and only once");
  for (const root of roots) {
    if (root.spout.kind !== "position") assert.equal(root.outcomes, 1, `the outcomes of root ${root.number}`);
    if (root !== poison) simulation.checkProcessed(root);
  }
  if (world.hostKills === 0)
    for (const { open } of simulation.traces) assert.equal(open, 0, "the open hops of a trace");

  // Until it uses state, a bolt that has forgotten a tuple looks like one that holds it for its `finish`. The run says so.
  const hasLateState = world.topology.bolts.some(({ counts, countsFrom }) => counts && countsFrom > 0);
  if (hasLateState && summary.losses.some((loss) => loss.includes("got input after its finish"))) return [];

  const graph = new Graph(world.topology);
  const { bolts } = world.topology;
  const reaches = (bolt) =>
    roots.some((root) => root !== poison && root.expected.has(bolt.name) && root.number >= bolt.countsFrom);
  const stateful = bolts.filter((bolt) => bolt.counts && reaches(bolt));
  const isInside = (name) => bolts.some((bolt) => bolt.counts && (bolt.name === name || graph.feeds(bolt.name, name)));
  const run = { ...simulation, poison, graph, bolts, stateful, isInside };
  return Object.entries({ state, lateState, sink, statelessSink, afterCommit, order })
    .filter(([, check]) => check(run))
    .map(([name]) => name);
}

function state({ stateful, roots, poison, totals }) {
  for (const { name, countsFrom } of stateful) {
    for (const root of roots) {
      const counted = statesOf(totals, name).reduce(
        (sum, counts) => sum + Number(counts.get(String(root.number)) ?? 0),
        0,
      );
      const expected = root === poison || root.number < countsFrom ? 0 : (root.expected.get(name) ?? 0);
      assert.equal(counted, expected, `how often the state of ${name} has root ${root.number}`);
    }
  }
  return stateful.length > 0;
}

function lateState({ stateful }) {
  return stateful.some(({ countsFrom }) => countsFrom > 0);
}

function sink({ sink, roots, poison }) {
  const counts = new Map();
  for (const number of sink) counts.set(number, (counts.get(number) ?? 0) + 1);
  for (const root of roots) {
    const expected = root === poison ? 0 : (root.expected.get("sink") ?? 0);
    assert.equal(counts.get(root.number) ?? 0, expected, `how often the sink has root ${root.number}`);
  }
  return sink.length > 0;
}

function statelessSink({ sink, stateful, hostLives }) {
  return sink.length > 0 && stateful.length === 0 && hostLives > 1;
}

/** A root that the bolt got before any state was used is outside the promise. So are all roots if the host was killed. */
function afterCommit({ roots, poison, hostLives, alertedBeforeState }) {
  const promised = roots.filter(
    (root) => hostLives === 1 && root.expected.has("alert") && !alertedBeforeState.has(root),
  );
  for (const root of promised) {
    const expected = root === poison ? 0 : root.expected.get("alert");
    assert.equal(root.calls.get("alert") ?? 0, expected, `how often the after_commit bolt got root ${root.number}`);
  }
  return promised.length > 0;
}

/** Tied roots pass together, and a root that fails inside comes later. One crash inside is no root's failure, but a second may be. */
function order({ world, bolts, stateful, graph, roots, totals, isInside, stops }) {
  const [stop, secondStop] = stops.filter(({ component }) => isInside(component));
  if (secondStop || stop?.fate === "hang") return false;
  if (world.large || bolts.some(({ joins }) => joins) || bolts.filter(({ counts }) => counts).length > 1) return false;
  const [bolt] = stateful;
  if (!bolt || graph.feeds(bolt.name, bolt.name)) return false;
  const failedInside = ({ faultsIn }) => faultsIn.some(({ bolt, fault }) => isInside(bolt) && fault !== "crash");
  for (const counts of statesOf(totals, bolt.name)) {
    const last = new Map();
    for (const root of (counts.get("order")?.trim().split(" ") ?? []).map((number) => roots[number])) {
      if (failedInside(root)) continue;
      const task = `${root.spout.name}/${root.index}`;
      assert.ok(
        root.number >= (last.get(task) ?? 0),
        `${bolt.name} got root ${root.number} after root ${last.get(task)}`,
      );
      last.set(task, root.number);
    }
  }
  return true;
}

function statesOf(totals, bolt) {
  return [...totals].filter(([slot]) => slot.startsWith(`${bolt}/`)).map(([, counts]) => counts);
}
