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
