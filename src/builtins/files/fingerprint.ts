import { crc32 } from "node:zlib";
import { EndingError } from "../serial-task.ts";

/** Identifies the first `size` bytes of a file by their checksum. */
export interface Fingerprint {
  readonly size: number;
  readonly crc: number;
}

export const EMPTY: Fingerprint = { size: 0, crc: 0 };

/** Returns the fingerprint of the content that `fingerprint` identifies, followed by `bytes`. */
export function extended(fingerprint: Fingerprint, bytes: Buffer): Fingerprint {
  if (bytes.length === 0) return fingerprint;
  return { size: fingerprint.size + bytes.length, crc: crc32(bytes, fingerprint.crc) };
}

export function isSame(one: Fingerprint, other: Fingerprint): boolean {
  return one.size === other.size && one.crc === other.crc;
}

/** Formats numbers as a state value that people can read, such as "v1 size=120 crc=7". */
export function stateText(numbers: Readonly<Record<string, number>>): string {
  return ["v1", ...Object.entries(numbers).map(([name, number]) => `${name}=${number}`)].join(" ");
}

export function readStateText<Name extends string>(text: string, names: readonly Name[]): Record<Name, number> {
  const match = new RegExp(`^v1${names.map((name) => ` ${name}=(\\d+)`).join("")}$`).exec(text);
  if (!match) throw cannotResume(`its saved position, "${text}", is from another built-in or version of polybolt`);
  return Object.fromEntries(names.map((name, index) => [name, Number(match[index + 1])])) as Record<Name, number>;
}

export function cannotResume(cause: string, remedy = "Run with --fresh to start over"): EndingError {
  return new EndingError("fatal", `cannot resume: ${cause}. ${remedy}`);
}
