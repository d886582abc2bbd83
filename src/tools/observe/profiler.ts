import { overriding } from "../../host/interpose.ts";
import type { Reading } from "../../host/monitor/meter.ts";
import type { Summary } from "../../model/summary.ts";
import type { Answer } from "../../model/task.ts";
import type { StartTask } from "../../model/task-start.ts";
import { measure, percent, table } from "./table.ts";

/** Where a component's time went, in seconds. Times are summed over its tasks, and start when each task was ready. */
export interface ComponentProfile {
  /** Time in the component's hooks. Null if the component does not report it. Classic components and built-ins never do. */
  readonly user: number | null;
  readonly codec: number | null;
  /**
   * The time in which the host saw the task as busy, apart from `user` and `codec`. It covers the adapter, the pipes,
   * and any time that the component did not report.
   */
  readonly other: number;
  /** Time spent waiting for input, or for room in the queues downstream. */
  readonly waiting: number;
}

export interface Profile {
  readonly components: Readonly<Record<string, ComponentProfile>>;
  readonly host: { readonly cpu_seconds: number; readonly share_of_a_core: number };
}

interface ComponentTimes {
  aliveMs: number;
  reported?: Answer["profile"];
}

/** Adds up where each component's time goes, across restarts and reloads. */
export class Profiler {
  private readonly byComponent = new Map<string, ComponentTimes>();
  /** Each running process, with its component's times and the time at which it became ready. */
  private readonly running = new Set<{ times: ComponentTimes; since: number }>();
  private readonly cpuBefore = process.cpuUsage();
  private readonly startedAt = performance.now();

  wrap(start: StartTask): StartTask {
    return (identity, events) => {
      const times = this.byComponent.get(identity.component.name) ?? { aliveMs: 0 };
      this.byComponent.set(identity.component.name, times);
      const lifetime = { times, since: 0 };
      let last = { user: 0, codec: 0 };
      return start(
        identity,
        overriding(events, {
          ready: (traits) => {
            lifetime.since = performance.now();
            this.running.add(lifetime);
            events.ready(traits);
          },
          answered(answer) {
            const { profile } = answer;
            if (profile) {
              const { user = 0, codec = 0 } = times.reported ?? {};
              times.reported = { user: user + profile.user - last.user, codec: codec + profile.codec - last.codec };
              last = profile;
            }
            events.answered(answer);
          },
          ended: (ending) => {
            if (this.running.delete(lifetime)) times.aliveMs += performance.now() - lifetime.since;
            events.ended(ending);
          },
        }),
      );
    };
  }

  /** Returns the profile of the run. `totals` must have been read at the end of the run. */
  result(totals: Reading): Profile {
    for (const { times, since } of this.running) times.aliveMs += performance.now() - since;
    this.running.clear();
    const components = totals.components.map(({ name, totals }) => {
      const { aliveMs = 0, reported } = this.byComponent.get(name) ?? {};
      const known = reported ? reported.user + reported.codec : 0;
      const other = Math.max(0, totals.busyMs / 1000 - known);
      const waiting = Math.max(0, aliveMs / 1000 - known - other);
      return [name, { user: reported?.user ?? null, codec: reported?.codec ?? null, other, waiting }];
    });
    const { user, system } = process.cpuUsage(this.cpuBefore);
    const cpuMs = (user + system) / 1000;
    return {
      components: Object.fromEntries(components),
      host: { cpu_seconds: cpuMs / 1000, share_of_a_core: cpuMs / (performance.now() - this.startedAt) },
    };
  }
}

export function profileText({ components, host }: Profile, summary: Summary): string {
  const rows = Object.entries(components).map(([name, { user, codec, other, waiting }]) => {
    const whole = (user ?? 0) + (codec ?? 0) + other + waiting || 1;
    const part = (seconds: number) => `${seconds.toFixed(2)}s ${percent(seconds / whole).padStart(4)}`;
    const remark = user === null ? whyUnknown(summary.components[name].protocol) : "";
    return [name, ...[user, codec, other, waiting].map((seconds) => measure(seconds, part)), remark];
  });
  return [
    table(["component", "user code", "codec", "other work", "waiting", ""], rows),
    `the host used ${host.cpu_seconds.toFixed(2)}s of CPU, ${percent(host.share_of_a_core)} of one core`,
  ].join("\n");
}

function whyUnknown(protocol: string | null): string {
  if (protocol === "builtin") return "runs in the host";
  return `${protocol === "classic" ? "classic" : "not reported"}: user code and codec are unknown, and count as other work`;
}
