import { InvalidArgumentError } from "commander";
import { explainDuration, parseDuration } from "../../topology/duration.ts";

export function durationArgument(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError(explainDuration(text));
  return ms;
}

export function wholeNumberArgument(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

export function idArguments(text: string, earlier: number[] = []): number[] {
  return [...earlier, wholeNumberArgument(text)];
}

export function portArgument(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError("It must be a port, up to 65535. Without one, put --ui after the file.");
  return Number(text);
}

/** Parses `PORT` or `HOST:PORT`, with an IPv6 host in brackets. The default host is loopback. */
export function addressArgument(text: string): { host: string; port: number } {
  const [, ipv6, name, port] = /^(?:(?:\[([\da-f:.]+)\]|([^:\s]+)):)?(\d{1,5})$/i.exec(text) ?? [];
  if (!(Number(port) <= 65_535))
    throw new InvalidArgumentError("Give PORT or HOST:PORT, such as 9464 or 0.0.0.0:9464.");
  return { host: ipv6 ?? name ?? "127.0.0.1", port: Number(port) };
}

export interface TimeArgument {
  /** Seconds since 1970. */
  readonly seconds: number;
  /** True if the text was a date with no time zone. It has then been read as UTC. */
  readonly lacksZone: boolean;
}

/** An event time must be within this many seconds of 1970. */
const LARGEST_TIME = 4e12;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?)(Z|[+-]\d\d(?::?\d\d)?)?)?$/;

/** Parses seconds since 1970, or ISO 8601 text. */
export function timeArgument(written: string): TimeArgument {
  const text = written.trim().toUpperCase();
  if (/^-?\d+(\.\d+)?$/.test(text) && Math.abs(Number(text)) < LARGEST_TIME)
    return { seconds: Number(text), lacksZone: false };
  const [, date, time = "00:00", zone] = ISO_TIME.exec(text) ?? [];
  const offset = zone?.length === 3 ? `${zone}:00` : (zone ?? "Z");
  const ms = Date.parse(`${date}T${time.replace(",", ".")}${offset}`);
  // `Date` reads an invalid date such as 30 February as a day in March. To detect that, the parsed date is formatted
  // again and compared with the input.
  if (Number.isNaN(ms) || !new Date(date).toISOString().startsWith(date))
    throw new InvalidArgumentError("Give seconds since 1970, or an ISO 8601 time such as 2024-05-01T12:00:00Z.");
  return { seconds: ms / 1000, lacksZone: zone === undefined };
}
