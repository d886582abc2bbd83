import { isUtf8 } from "node:buffer";
import { encodeRows } from "../../values/encode.ts";
import type { Rows } from "../../values/rows.ts";
import { compressionOf } from "./compression.ts";
import { type Format, unreadable } from "./format.ts";
import { advanced, type Position, START } from "./position.ts";

const MAX_RECORD_MIB = 16;
export const MAX_RECORD_BYTES = MAX_RECORD_MIB << 20;

const NUL = 0x00;
const LF = 0x0a;
const CR = 0x0d;
const NOTHING: Buffer = Buffer.alloc(0);

/** Either good tuples, or a single bad record as it was written. */
export interface Parsed {
  readonly rows: Rows;
  /** The number of each good tuple's first line, if the parser was asked for them. */
  readonly lineNumbers?: readonly number[];
  /** `reason` completes a sentence that begins like "line 7 of book.txt". */
  readonly fault?: { readonly line: number; readonly reason: string };
}

/**
 * Splits text into records, passes them to a format, and keeps track of the position. Call `push` and `end` only after
 * `take` has returned undefined.
 */
export class RecordParser {
  /** The position just after the records that have been taken. */
  position = START;
  private readonly format: Format;
  private readonly numbersLines: boolean;
  /** Whole lines. Those before the index `at` have been taken. */
  private text = NOTHING;
  private at = 0;
  private isAllUtf8 = true;
  /** The beginning of a line whose ending has not arrived yet. */
  private tail: Buffer[] = [];
  private tailBytes = 0;
  /**
   * The beginning of a line that is too long to hold. The rest of that line is dropped, but still moves the position.
   */
  private overlong: Buffer | undefined;
  private ready: Parsed[] = [];
  private isAtEnd = false;
  private isFlushing = false;
  /** True if the input's last line had no ending, so that the parser added the last line feed of `text` itself. */
  private isPadded = false;
  /** True if the line before the resumed position was emitted without an ending. The next text belongs to that line. */
  private isInsideLine = false;

  constructor(format: Format, numbersLines = false) {
    this.format = format;
    this.numbersLines = numbersLines;
  }

  /** True if the parser holds lines that `take` has not returned yet, and holds no incomplete line. */
  get holdsOnlyWholeLines(): boolean {
    return this.at < this.text.length && this.tailBytes === 0;
  }

  /** The number of bytes that have been pushed, but are not part of a tuple yet. */
  get heldBytes(): number {
    return this.text.length - this.at + this.tailBytes;
  }

  push(chunk: Buffer): void {
    this.isFlushing = false;
    const rest = this.overlong ? this.skipOverlong(chunk) : this.skipLeadingNuls(chunk);
    const whole = rest.lastIndexOf(LF) + 1;
    if (whole > 0) this.load(rest.subarray(0, whole));
    if (whole === rest.length) return;
    this.tail.push(rest.subarray(whole));
    this.tailBytes += rest.length - whole;
    if (this.tailBytes > MAX_RECORD_BYTES + 1 && this.at === this.text.length) {
      this.overlong = Buffer.concat(this.tail.splice(0));
      this.tailBytes = 0;
      this.position = advanced(this.position, this.overlong, 0);
    }
  }

  end(): void {
    this.isAtEnd = true;
    if (this.overlong) this.refuseOverlong(NOTHING);
    if (this.tailBytes === 0) return;
    const isOnlyLine = this.position.size === 0 && this.text.length === 0;
    if (isOnlyLine && Buffer.concat(this.tail).subarray(0, -1).includes(CR)) {
      throw unreadable("its lines end in CR alone; send them with LF or CRLF line endings");
    }
    this.isPadded = true;
    this.load(Buffer.of(LF));
  }

  /** Makes the next `take` end the last record with the lines that have arrived, instead of waiting for more. */
  flush(): void {
    this.isFlushing = true;
  }

  /** Converts the next records to at most `count` tuples, and possibly none. Returns undefined if it needs more text. */
  take(count: number): Parsed[] | undefined {
    if (this.ready.length > 0) return this.ready.splice(0);
    if (this.isInsideLine && this.at < this.text.length) return this.takeRestOfLine();
    const { text, format } = this;
    const first = this.at;
    const most = format.isBeforeData ? 2 : count * 2;
    const bounds: number[] = [];
    let fault: string | undefined;
    while (this.at < text.length && bounds.length < most && fault === undefined) {
      const start = this.at;
      const lineFeed = format.recordEnd ? format.recordEnd(text, start, this.isFinal) : text.indexOf(LF, start);
      if (lineFeed < 0) break;
      const end = text[lineFeed - 1] === CR ? lineFeed - 1 : lineFeed;
      const reason = this.faultOf(start, end);
      if (reason !== undefined && bounds.length > 0) break;
      fault = reason;
      bounds.push(start, end);
      this.at = lineFeed + 1;
    }
    if (bounds.length === 0) {
      if (this.isAtEnd) format.end?.();
      return undefined;
    }
    const parsed = this.convert(bounds, fault);
    this.advancePosition(first, format.recordEnd ? countLines(text, first, this.at) : bounds.length / 2);
    return parsed;
  }

  /** Lets the format find its header in text from before the position at which the parser will resume. */
  readHeaderFrom(chunk: Buffer): void {
    if (!this.format.isBeforeData) return;
    this.push(chunk);
    this.readHeader();
  }

  /** Moves the position past all whole lines without making tuples of them. The format still gets its header. */
  skipWholeLines(): void {
    this.readHeader();
    const first = this.at;
    this.at = this.text.length;
    this.ready = [];
    this.advancePosition(first, countLines(this.text, first, this.at));
  }

  resumeAt({ lines, size, crc }: Position, isInsideLine: boolean): void {
    this.position = { lines, size, crc };
    this.isInsideLine = isInsideLine;
    this.text = NOTHING;
    this.at = this.tailBytes = 0;
    this.tail = [];
    this.ready = [];
    this.overlong = undefined;
  }

  private get isFinal(): boolean {
    return this.isAtEnd || this.isFlushing || this.heldBytes > MAX_RECORD_BYTES;
  }

  private readHeader(): void {
    while (this.format.isBeforeData && this.take(1));
  }

  /** Moves the position past the text from index `first` up to `this.at`, which has `lines` lines. */
  private advancePosition(first: number, lines: number): void {
    const end = this.isPadded && this.at === this.text.length ? this.at - 1 : this.at;
    this.position = advanced(this.position, this.text.subarray(first, end), lines);
  }

  /**
   * Returns the chunk without the NUL bytes at the start of the file. They appear when a log is truncated and its
   * writer, which did not open it for appending, continues at its old offset. A single NUL is kept, because it shows
   * that the file is UTF-16.
   */
  private skipLeadingNuls(chunk: Buffer): Buffer {
    if (chunk[0] !== NUL || this.position.lines > 0 || this.heldBytes > 0) return chunk;
    let count = 1;
    while (count < chunk.length && chunk[count] === NUL) count++;
    if (count === 1 && this.position.size === 0) return chunk;
    this.position = advanced(this.position, chunk.subarray(0, count), 0);
    return chunk.subarray(count);
  }

  /** Takes what was appended to a line that has already been emitted. Anything but a line ending is a bad record. */
  private takeRestOfLine(): Parsed[] {
    const { text, at: start } = this;
    const lineFeed = text.indexOf(LF, start);
    const rest = text.subarray(start, text[lineFeed - 1] === CR ? lineFeed - 1 : lineFeed);
    this.isInsideLine = false;
    this.at = lineFeed + 1;
    this.advancePosition(start, 0);
    return rest.length === 0 ? [] : [this.refusal(rest, this.position.lines, GROWN)];
  }

  private load(lines: Buffer): void {
    this.text = Buffer.concat([this.text.subarray(this.at), ...this.tail, lines]);
    this.at = this.tailBytes = 0;
    this.tail = [];
    this.isAllUtf8 = isUtf8(this.text);
    if (this.position.size === 0) refuseOtherFormats(this.text);
  }

  private convert(bounds: readonly number[], fault: string | undefined): Parsed[] {
    const { text } = this;
    const parsed: Parsed[] = [];
    let line = this.position.lines + 1;
    let counted = bounds[0];
    const bad = (index: number, reason: string) => {
      const start = bounds[index * 2];
      line += countLines(text, counted, start);
      counted = start;
      parsed.push(this.refusal(text.subarray(start, bounds[index * 2 + 1]), line, reason));
    };
    const good = (rows: Rows) => parsed.push({ rows });
    const skipped = new Set<number>();
    if (fault !== undefined) bad(0, fault);
    else this.format.convert({ text, bounds }, { good, bad, skipped: (index) => skipped.add(index) });
    return this.numbersLines ? this.withLineNumbers(parsed, bounds, skipped) : parsed;
  }

  /**
   * Returns `parsed` with the number of each row's first line added. It relies on each record that was not skipped
   * having given exactly one row, good or bad, in the order of the records.
   */
  private withLineNumbers(parsed: Parsed[], bounds: readonly number[], skipped: ReadonlySet<number>): Parsed[] {
    const numbers: number[] = [];
    let line = this.position.lines + 1;
    for (let at = 0; at < bounds.length; at += 2) {
      if (!skipped.has(at / 2)) numbers.push(line);
      line += this.format.recordEnd ? countLines(this.text, bounds[at], bounds[at + 1]) + 1 : 1;
    }
    return parsed.map((part) => ({ ...part, lineNumbers: numbers.splice(0, part.rows.count) }));
  }

  private refusal(record: Buffer, line: number, reason: string): Parsed {
    if (this.format.awaitsHeader) throw unreadable(`line ${line} ${reason}`);
    const kept = record.subarray(0, MAX_RECORD_BYTES);
    return { rows: encodeRows([[isUtf8(kept) ? kept.toString() : kept]], "msgpack"), fault: { line, reason } };
  }

  private faultOf(start: number, end: number): string | undefined {
    if (end - start > MAX_RECORD_BYTES) return TOO_LONG;
    if (this.isAllUtf8 || isUtf8(this.text.subarray(start, end))) return undefined;
    return "is not valid UTF-8; set encoding, to windows-1252 for example";
  }

  /** Skips more of the line that is too long, and returns the part of the chunk that follows that line. */
  private skipOverlong(chunk: Buffer): Buffer {
    const end = chunk.indexOf(LF) + 1;
    if (end > 0) this.refuseOverlong(chunk.subarray(0, end));
    else this.position = advanced(this.position, chunk, 0);
    return end > 0 ? chunk.subarray(end) : NOTHING;
  }

  private refuseOverlong(lastPart: Buffer): void {
    this.position = advanced(this.position, lastPart, this.isInsideLine ? 0 : 1);
    this.isInsideLine = false;
    this.ready.push(this.refusal(this.overlong as Buffer, this.position.lines, TOO_LONG));
    this.overlong = undefined;
  }
}

const TOO_LONG = `is longer than ${MAX_RECORD_MIB} MiB; only that much of it is kept`;
const GROWN =
  "was incomplete when an earlier run emitted it, and this text has been added to it since. " +
  "Finish writing a file before it is read, or set follow: true";

function countLines(text: Buffer, start: number, end: number): number {
  let lines = 0;
  for (let at = text.indexOf(LF, start); at >= 0 && at < end; at = text.indexOf(LF, at + 1)) lines++;
  return lines;
}

/**
 * Throws if the input starts like UTF-16 without a BOM, compressed data or a zip archive. Otherwise the parts of it
 * that happen to be valid UTF-8 would be emitted as lines.
 */
function refuseOtherFormats(text: Buffer): void {
  const start = text.toString("hex", 0, 4);
  if (/^((?!00)..00(?!00)..00|00(?!00)..00(?!00))/.test(start)) {
    throw unreadable(`it is UTF-16 text without a BOM; set encoding: utf-16${start.startsWith("00") ? "be" : "le"}`);
  }
  const compression = compressionOf(text);
  if (compression)
    throw unreadable(`it is compressed with ${compression.name}; pipe it through ${compression.command}`);
  if (start === "504b0304") throw unreadable("it is a zip archive or a workbook; unpack it, or save it as CSV");
}
