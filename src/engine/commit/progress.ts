import type { Progress } from "../../model/run-store.ts";
import type { Crew } from "../run/crew.ts";
import type { BoltWorker } from "../tasks/bolt-worker.ts";

/** Where the run stands. What was true of the run that it resumed stays true. */
export function progressOf(crew: Crew, transactional: boolean, earlier: Progress | undefined): Progress {
  const bolts = (test: (worker: BoltWorker) => boolean | undefined) =>
    crew.bolts.filter(test).map(({ bolt }) => bolt.name);
  const union = (before: readonly string[] = [], ...now: string[]) => [...new Set([...before, ...now])];
  const spouts = crew.spouts.filter((worker) => worker.stateful).map(({ spout }) => spout.name);
  return {
    transactional,
    stateful: union(earlier?.stateful, ...spouts, ...bolts((worker) => worker.state.used)),
    worked: union(earlier?.worked, ...bolts((worker) => worker.health.acks > 0)),
    finishing: union([], ...bolts((worker) => worker.traits?.hasFinish)),
    eventTime: crew.eventClocks.flatMap(({ clock }) => clock.saved ?? []),
  };
}

/** Bolts whose `finish` would report on tuples that only their memory knew of. */
export function forgetfulBolts({ finishing, worked, stateful }: Progress): string[] {
  return finishing.filter((name) => worked.includes(name) && !stateful.includes(name));
}
