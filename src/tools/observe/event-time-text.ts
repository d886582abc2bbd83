import { dateText } from "../../base/number-text.ts";
import type { EventTimeFigures } from "../../host/monitor/figures.ts";
import { timeSpan } from "./table.ts";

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
