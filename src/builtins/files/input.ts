import type { Entries } from "../../model/task.ts";
import type { ByteSource } from "./byte-source.ts";
import { EMPTY, extended, isSame } from "./fingerprint.ts";
import type { Format } from "./format.ts";
import { type Position, type PositionDetails, positionText } from "./position.ts";
import { RecordParser } from "./record-parser.ts";
import type { SourceFields } from "./source-fields.ts";
import { TextDecoding } from "./text-decoding.ts";

const LF = 0x0a;
const CR = 0x0d;

/** How a spout reads each of its inputs. */
export interface ReadSettings {
  readonly encoding: string;
  /** Adds the file's path or the line number to each tuple. It is undefined if the user asked for neither. */
  readonly sourceFields: SourceFields | undefined;
  /** For records of several lines: how long to wait for a further line before the last record is emitted. */
  readonly multilineTimeoutMs: number | undefined;
  formatFor(name: string): Format;
}

/** One open file or stream, with the decoder and the parser that turn its bytes into tuples. */
export class Input<Source extends ByteSource = ByteSource> {
  /** The path that was opened, or "standard input". */
  readonly name: string;
  readonly source: Source;
  readonly settings: ReadSettings;
  readonly parser: RecordParser;
  /** The value of the field that `path_field` names. For a rotated log, it is the path from before the rotation. */
  pathValue: string;
  /** The key of this input's position in the spout's state. A stream has none. */
  key: string | undefined;
  details: PositionDetails = {};
  /** True once the parser has been given all the text that it will get. */
  isAtEnd = false;
  private readonly decoding: TextDecoding;
  /** Whether lines end in CR alone. For a file that no longer grows, the first chunk decides this. */
  private endsLinesInCr: boolean | undefined;
  /** Text after the position that was read while resuming, and has not been given to the parser yet. */
  private ahead: Buffer | undefined;
  private textBytes = 0;

  constructor(name: string, source: Source, settings: ReadSettings, isComplete: boolean) {
    this.name = this.pathValue = name;
    this.source = source;
    this.settings = settings;
    this.parser = new RecordParser(settings.formatFor(name), settings.sourceFields?.hasLineNumber);
    this.decoding = new TextDecoding(settings.encoding);
    this.endsLinesInCr = isComplete ? undefined : false;
  }

  /** Gives the parser more text. Returns false if there is none. */
  async fill(): Promise<boolean> {
    const text = await this.readText();
    if (text) this.parser.push(text);
    return text !== null;
  }

  end(): void {
    this.isAtEnd = true;
    this.parser.push(this.decoding.decode(Buffer.alloc(0), true));
    this.parser.end();
  }

  /**
   * Reads the input up to `position` without emitting, so that parsing continues from there. Returns undefined if the
   * text matches the position's fingerprint, and otherwise a message that says how it differs.
   */
  async resumeAt(position: Position): Promise<string | undefined> {
    let found = EMPTY;
    let lastByte = LF;
    while (found.size < position.size) {
      const text = await this.readText();
      if (!text) return "is shorter than it was at the checkpoint";
      const before = text.subarray(0, position.size - found.size);
      if (before.length < text.length) this.ahead = text.subarray(before.length);
      lastByte = before.at(-1) ?? lastByte;
      found = extended(found, before);
      this.parser.readHeaderFrom(before);
    }
    if (!isSame(found, position)) return "has been changed or replaced since the checkpoint";
    const lacksLineEnding = lastByte !== LF && position.lines > 0;
    if (lacksLineEnding) this.parser.readHeaderFrom(Buffer.of(LF));
    this.parser.resumeAt(position, lacksLineEnding);
    this.ahead ??= (await this.readText()) ?? undefined;
    return undefined;
  }

  /** The key and the value that store this input's position in the spout's state. */
  get stateEntry(): [string, string] {
    return [this.key as string, positionText({ ...this.parser.position, ...this.details })];
  }

  /**
   * How long to wait for new text before the parser must emit its unfinished record of several lines. It is infinite if
   * no record is waiting for more lines.
   */
  get flushAfterMs(): number {
    const { multilineTimeoutMs } = this.settings;
    return multilineTimeoutMs !== undefined && this.parser.holdsOnlyWholeLines
      ? multilineTimeoutMs
      : Number.POSITIVE_INFINITY;
  }

  /** The fraction of the text read so far that has been emitted. */
  get emittedShare(): number {
    return this.textBytes === 0 ? 0 : this.parser.position.size / this.textBytes;
  }

  get hasTextAhead(): boolean {
    return this.ahead !== undefined;
  }

  private async readText(): Promise<Buffer | null> {
    const { ahead } = this;
    this.ahead = undefined;
    if (ahead) return ahead;
    const chunk = await this.source.read();
    if (!chunk) return null;
    const text = this.decoding.decode(chunk, false);
    this.textBytes += text.length;
    this.endsLinesInCr ??= !text.includes(LF) && text.subarray(0, -1).includes(CR);
    if (this.endsLinesInCr) for (let at = text.indexOf(CR); at >= 0; at = text.indexOf(CR, at)) text[at] = LF;
    return text;
  }
}

/** Everything that one spout reads: a stream, a list of files, or a changing set of followed files. */
export interface Inputs {
  /** True if the inputs have positions, so that a later run can continue where this one stops. */
  readonly isDurable: boolean;
  /** The input whose parser may hold tuples. */
  readonly current: Input | undefined;
  /** The name of what is being read, for error messages. */
  readonly name: string;
  /** True while several files are being read, so that unread records may be older than the emitted ones. */
  readonly isBehind?: boolean;
  /** How long the files have had no new text. Only followed files have this value. */
  readonly quietMs?: number;
  open(): Promise<void>;
  /** Reports how many of the input's bytes are done. The spout calls it after each group of emits. */
  reportProgress?(): void;
  /**
   * Reads more text, or moves on to another input. The spout calls it when `current` holds no tuple. Returns "idle" if
   * there is no new text for now, "done" if all input has ended, and otherwise "read".
   */
  advance(): Promise<"read" | "idle" | "done">;
  close(): Promise<void>;
}

/** What the inputs report to their spout. */
export interface InputEvents {
  /** Changes the spout's state. The host saves the change once no tuple that was emitted before it can be lost. */
  store(entries: Entries): void;
  /**
   * Reports input that may have been missed, which makes the run incomplete. `description` continues a sentence that
   * starts with the spout's name.
   */
  lost(description: string): void;
}
