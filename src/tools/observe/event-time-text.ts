import type { EventTimeFigures } from "../../host/monitor/figures.ts";
import { timeSpan } from "./table.ts";

/** Formats seconds since 1970 as ISO 8601 text in UTC. Milliseconds are shown only if there are any. */
export function dateText(seconds: number): string {
  return new Date(seconds * 1000).toISOString().replace(".000Z", "Z");
}

export function watermarkText({ watermark }: EventTimeFigures): string {
  return watermark === null ? "not set yet" : dateText(watermark);
}

/** Formats how far a watermark is behind some other time. */
export function lagText(seconds: number): string {
  if (seconds === 0) return "0s";
  return seconds < 0 ? `${timeSpan(-seconds * 1000)} ahead` : timeSpan(seconds * 1000);
}

export function heldBackText({ held_back_by }: EventTimeFigures): string {
  return held_back_by ? `${held_back_by.component} ${held_back_by.reason}` : "";
}
