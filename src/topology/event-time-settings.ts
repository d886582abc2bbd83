import { quote, suggest } from "../base/suggest.ts";
import type { Bolt } from "../model/topology.ts";
import type { Path, Problems } from "./problems.ts";
import { readDuration } from "./settings.ts";
import type { TopologySettings } from "./spec.ts";

export type EventTimeSettings = Pick<Bolt, "idleAdvance" | "maxFutureMs" | "timezone">;

const DEFAULTS: EventTimeSettings = { idleAdvance: false, maxFutureMs: 3_600_000, timezone: "UTC" };

/**
 * Reads the event-time settings of the whole topology or of one bolt. A setting that `spec` lacks comes from `above`,
 * which for a bolt holds the topology's settings.
 */
export function readEventTimeSettings(
  spec: TopologySettings,
  path: Path,
  problems: Problems,
  above = DEFAULTS,
): EventTimeSettings {
  const { idle_advance, max_future, timezone } = spec;
  const maxFutureMs =
    max_future === "none" ? Infinity : max_future && readDuration(max_future, [...path, "max_future"], problems);
  return {
    idleAdvance: idle_advance ?? above.idleAdvance,
    maxFutureMs: maxFutureMs ?? above.maxFutureMs,
    timezone: (timezone !== undefined && readZone(timezone, [...path, "timezone"], problems)) || above.timezone,
  };
}

/**
 * Checks the name of a time zone, and returns it in its official letter case, which every language accepts. For an
 * unknown zone, it records a problem and returns undefined.
 */
function readZone(written: string, path: Path, problems: Problems): string | undefined {
  const zones = ["UTC", ...Intl.supportedValuesOf("timeZone")];
  const listed = zones.find((zone) => zone.toLowerCase() === written.toLowerCase());
  if (listed) return listed;
  // Node's list leaves out the newer names of some zones, such as Asia/Kolkata, although Node accepts those names.
  if (written.includes("/") && isKnownZone(written)) return written;
  const advice = written.includes("/") ? suggest(written, zones) : "write an area and a city, such as Europe/Berlin";
  problems.add(path, `there is no time zone ${quote(written)}; ${advice}`);
  return undefined;
}

function isKnownZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}
