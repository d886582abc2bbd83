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
  return ms < 1000 ? `${Math.round(ms)}ms` : `${Number((ms / 1000).toFixed(1))}s`;
}
