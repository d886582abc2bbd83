import { counted } from "../../base/number-text.ts";
import { CLOSE_LIST, OPEN_LIST } from "../../values/json/tokens.ts";
import { JsonWalker } from "../../values/json/walk.ts";
import { MalformedError } from "../../values/malformed-error.ts";
import type { Records } from "../files/format.ts";
import { TextDecoding } from "../files/text-decoding.ts";
import { Rejection } from "./responses.ts";

const MAX_RECORDS = 1_000_000;
const LINES_TYPE = /ndjson|jsonl|json-lines/i;
const LF = Buffer.from("\n");

/**
 * Finds the records in a request's body. They are the body's JSON values or, if the body is a single list, that list's
 * items.
 */
export function recordsOf(body: Buffer, contentType = ""): Records {
  // A line feed is added so that the JSON walker can tell that a number at the very end of the body is complete.
  const text = Buffer.concat([new TextDecoding("utf-8").decode(body, true), LF]);
  const walker = new JsonWalker(text, text.length);
  const values = topLevel(text, walker);
  if (values.length === 0) throw new Rejection(400, "the body is empty; send JSON or JSON lines");
  const isBatch = values.length === 2 && text[values[0]] === OPEN_LIST && !LINES_TYPE.test(contentType);
  return { text, bounds: isBatch ? items(text, walker, values[0]) : values };
}

function topLevel(text: Buffer, walker: JsonWalker): number[] {
  const bounds: number[] = [];
  try {
    for (let start = walker.space(0); start >= 0; start = walker.space(bounds.at(-1) as number)) {
      if (start === bounds.at(-1)) throw walker.unexpected(start, "a line break");
      const end = walker.value(start);
      if (end < 0) throw new MalformedError("the value that starts there never ends", start);
      add(bounds, start, end);
    }
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    const line = text.subarray(0, error.position).reduce((lines, byte) => lines + Number(byte === LF[0]), 1);
    throw new Rejection(400, `line ${line} is not valid JSON: ${error.message}`);
  }
  return bounds;
}

/** Returns the start and end of each item of a list, which the caller has already validated. */
function items(text: Buffer, walker: JsonWalker, open: number): number[] {
  const bounds: number[] = [];
  for (let at = walker.space(open + 1); text[at] !== CLOSE_LIST; ) {
    const end = walker.value(at);
    add(bounds, at, end);
    at = walker.space(end);
    if (text[at] !== CLOSE_LIST) at = walker.space(at + 1);
  }
  return bounds;
}

function add(bounds: number[], start: number, end: number): void {
  if (bounds.push(start, end) <= MAX_RECORDS * 2) return;
  throw new Rejection(413, `the body has more than ${counted(MAX_RECORDS, "record")}; send fewer`);
}
