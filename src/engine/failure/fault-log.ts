import type { Log, LogLevel } from "../../base/log.ts";
import { counted } from "../../base/number-text.ts";

const KINDS_KEPT = 1000;
const REPEAT_NOTICE_MS = 30_000;

interface Repeat {
  readonly level: LogLevel;
  readonly source: string;
  readonly headline: string;
  count: number;
  reported: number;
  reportedAt: number;
}

/** Logs each kind of fault once and counts its repeats. It also collects the reasons why the result may be wrong. */
export class FaultLog {
  private readonly log: Log;
  private readonly now: () => number;
  private readonly repeats = new Map<string, Repeat>();
  private readonly losses = new Map<string, number>();

  constructor(log: Log, now: () => number) {
    this.log = log;
    this.now = now;
  }

  /** Logs the first fault of its kind in full, and only counts the others. */
  once(level: LogLevel, source: string, headline: string, details = "", count = 1): void {
    const kind = this.repeats.size < KINDS_KEPT ? signature(details) : "";
    const key = `${source}\n${headline}\n${kind}`;
    const repeat = this.repeats.get(key);
    if (repeat) {
      repeat.count += count;
      if (this.now() - repeat.reportedAt >= REPEAT_NOTICE_MS) this.logCount(repeat);
      return;
    }
    this.repeats.set(key, { level, source, headline, count, reported: 1, reportedAt: this.now() });
    this.log(level, source, details ? `${headline}\n${details}` : headline);
  }

  /** Records a reason why the run's result may be wrong. The run then ends with exit code 3. */
  lost(description: string, count = 1): void {
    this.losses.set(description, (this.losses.get(description) ?? 0) + count);
  }

  /** Logs the counts that have not been logged yet, and returns what `lost` has recorded. */
  close(): string[] {
    for (const repeat of this.repeats.values()) if (repeat.count > repeat.reported) this.logCount(repeat);
    return [...this.losses].map(([text, count]) => (count > 1 ? `${text} (${counted(count, "time")})` : text));
  }

  private logCount(repeat: Repeat): void {
    this.log(repeat.level, repeat.source, `${repeat.headline} (${counted(repeat.count, "time")} in all)`);
    repeat.reported = repeat.count;
    repeat.reportedAt = this.now();
  }
}

/**
 * Returns a key that is equal for errors of one kind: the code locations in the error's text, or else the text without
 * its digits. Errors raised in the same place then match, even if their messages quote different values.
 */
function signature(details: string): string {
  const text = details.slice(0, 8192);
  const places = text.match(/\.[a-z]{2,3}(?:", line |:|\(| line )\d+/g);
  return places?.join() ?? text.replace(/\d+/g, "");
}
