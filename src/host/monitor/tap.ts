import { jsonLines } from "../../builtins/files/json-lines.ts";
import type { Rows } from "../../values/rows.ts";
import { RowSample } from "./row-sample.ts";

export const HIGHEST_TAP_RATE = 100_000;
const BYTES_PER_SECOND = 8 * 2 ** 20;
const WINDOW_MS = 1000;

export interface TapRequest {
  readonly component: string;
  /** The stream to read. By default it is the component's `default` stream, or its only stream. */
  readonly stream?: string | undefined;
  /** The highest number of tuples to show in a second. */
  readonly rate?: number | undefined;
}

export interface TapReader {
  /**
   * Receives the sampled tuples once a second. `lines` has one JSON object a line, keyed by field, and may be empty.
   * `JSON.parse` may alter its values, for example by rounding big integers. `skipped` counts all the tuples that were
   * left out since the tap was opened.
   */
  write(lines: string, skipped: number): void;
  /** While this returns true, `write` is not called and the tuples are skipped. */
  isFull?(): boolean;
}

export interface OpenTap {
  readonly stream: string;
  /** The number of tuples that were left out of the sample, or that came while the reader was full. */
  readonly skipped: number;
  close(): void;
}

/**
 * Gives a reader a random sample of each second's tuples. The sample is drawn when the second is over, because only
 * then can a tuple from the end of the second have the same chance as one from its start.
 */
export class SamplingTap {
  skipped = 0;
  private readonly fields: readonly string[];
  private readonly reader: TapReader;
  private readonly sample: RowSample;
  private readonly timer = setInterval(() => this.flush(), WINDOW_MS);

  constructor(fields: readonly string[], rate: number, reader: TapReader) {
    this.fields = fields;
    this.reader = reader;
    this.sample = new RowSample({ rows: Math.floor(rate), bytes: BYTES_PER_SECOND });
  }

  add(rows: Rows): void {
    this.sample.add(rows);
  }

  /**
   * Stops the tap. It first gives the reader the sample of the unfinished second, so that the last tuples of a run are
   * not missing.
   */
  close(): void {
    clearInterval(this.timer);
    this.flush();
  }

  private flush(): void {
    const { parts, seen } = this.sample.take();
    this.skipped += seen;
    if (this.reader.isFull?.()) return;
    for (const { count } of parts) this.skipped -= count;
    this.reader.write(jsonLines(parts, this.fields).toString(), this.skipped);
  }
}
