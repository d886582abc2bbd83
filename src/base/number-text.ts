/**
 * Writes a number with commas between the thousands. `toLocaleString` is not used, because its first call is slow and
 * would delay the start of every run.
 */
export function grouped(number: number): string {
  return String(Number(number.toFixed(3))).replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  if (ms > 0 && ms % 3_600_000 === 0) return `${ms / 3_600_000}h`;
  return ms < 1000 ? `${Math.round(ms)}ms` : `${Number((ms / 1000).toFixed(1))}s`;
}

/** Formats seconds since 1970 as ISO 8601 text in UTC. Milliseconds are shown only if there are any. */
export function dateText(seconds: number): string {
  return new Date(seconds * 1000).toISOString().replace(".000Z", "Z");
}
