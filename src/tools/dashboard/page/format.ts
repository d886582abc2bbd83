export { percent, timeSpan } from "../../observe/table.ts";

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });

export const whole = (count: number): string => WHOLE.format(count);
export const compact = (count: number): string => COMPACT.format(count).replace("K", "k");
export const rate = (perSecond: number): string => `${compact(Number(perSecond.toFixed(perSecond < 10 ? 1 : 0)))}/s`;
export const bytes = (count: number): string => `${whole(count / 2 ** 20)} MiB`;
export const clock = (time: number): string => CLOCK.format(time);

export function orDash(value: number | null | undefined, format: (value: number) => string): string {
  return value === null || value === undefined ? "–" : format(value);
}
