import type { Bolt } from "../../model/topology.ts";
import type { Obstacle, TimeInput, TimeSources } from "../commit/watermark.ts";
import type { BoltWorker } from "../tasks/bolt-worker.ts";
import type { RunContext } from "../tasks/run-context.ts";
import type { SpoutWorker } from "../tasks/spout-worker.ts";
import type { TaskGraph } from "./task-graph.ts";

/** Connects a bolt's watermark to the spouts and bolts that feed the bolt. */
export function timeSourcesOf(bolt: Bolt, tasks: TaskGraph, run: RunContext): TimeSources {
  const { graph, topology } = run.parts;
  const spouts = tasks.spoutsFeeding(bolt.name);
  const traits = () => tasks.bolts.find((task) => task.bolt === bolt && task.traits)?.traits?.eventTime;
  const isFiniteFile = ({ spout }: SpoutWorker) => spout.capabilities.input === "finite";
  const unsorted = spouts.every(isFiniteFile) ? spouts.find(({ spout }) => !spout.capabilities.isSorted) : undefined;
  // Where a bolt has merged several spouts into one stream, the times on it do not tell how far each spout has come.
  const merged = bolt.inputs.flatMap(({ from }) => {
    const feeding = tasks.spoutsFeeding(from);
    return feeding.length > 1 ? feeding : [];
  });

  function unreadInput(): Obstacle | undefined {
    const { windows = false, lateStream = false } = traits() ?? {};
    // An incremental run closes the windows that it can before its state is kept. Otherwise every later run would emit
    // the results of all windows again.
    const mustClose = topology.incremental && spouts.every(hasEnded);
    if (unsorted && windows && !lateStream && !mustClose)
      return { component: unsorted.spout.name, reason: "reads finite files, so all windows close at their end" };
    const unread = merged.find((task) => (isFiniteFile(task) ? !hasEnded(task) : task.hasFirstBacklog));
    return (
      unread && {
        component: unread.spout.name,
        reason: "shares a stream with other spouts, and has not been read to its end",
      }
    );
  }

  return {
    inputs: bolt.inputs.flatMap(({ from, stream }) => timeInputs(from, stream, tasks, run)),
    traits,
    unreadInput,
    upstream: () =>
      tasks.watermarks.filter((other) => graph.feeds(other.bolt, bolt.name) && !graph.feeds(bolt.name, other.bolt)),
    backlog() {
      const [oldest] = spouts
        .filter((task) => task.backlogSerial < Infinity)
        .sort((a, b) => a.backlogSerial - b.backlogSerial);
      return oldest && { component: oldest.spout.name, serial: oldest.backlogSerial };
    },
    wallTime: () => run.clock.wallMs() / 1000,
  };
}

function timeInputs(
  component: string,
  stream: string,
  tasks: TaskGraph,
  { parts: { graph, gate } }: RunContext,
): TimeInput[] {
  const spouts = tasks.spoutsFeeding(component);
  const isHeldBack = (task: SpoutWorker) => !task.isFinished && (task.isHeldBack || gate.waitsForRetry(task.source));
  if (spouts[0]?.spout.name === component) {
    return spouts.map((task) => ({
      component,
      stream,
      task: { id: task.taskId, index: task.index },
      hasEnded: () => hasEnded(task),
      isHeldBack: () => isHeldBack(task) || task.room === 0,
    }));
  }
  // A bolt with state may still have results to give after its spouts have ended.
  const mayGiveMore = ({ bolt, state }: BoltWorker) =>
    state.isUsed && (bolt.name === component || graph.feeds(bolt.name, component));
  return [
    {
      component,
      stream,
      hasEnded: () => spouts.every(hasEnded) && !tasks.bolts.some(mayGiveMore),
      isHeldBack: () => spouts.some(isHeldBack),
    },
  ];
}

function hasEnded({ isFinished, source }: SpoutWorker): boolean {
  return isFinished && source.pending.isEmpty;
}
