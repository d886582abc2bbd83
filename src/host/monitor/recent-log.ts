import type { LogLevel } from "../../base/log.ts";

const ENTRIES_PER_LEVEL = 1000;

export interface LogEntry {
  /** Rises by one with each entry. */
  readonly id: number;
  /** Milliseconds since 1970. */
  readonly time: number;
  readonly level: LogLevel;
  readonly source: string;
  readonly message: string;
}

/** The latest log entries. Each level has its own limit, so that a flood of debug lines cannot push out a traceback. */
export class RecentLog {
  private readonly levels = new Map<LogLevel, LogEntry[]>();

  add(entry: LogEntry): void {
    const entries = this.levels.get(entry.level);
    if (!entries) this.levels.set(entry.level, [entry]);
    else if (entries.push(entry) > ENTRIES_PER_LEVEL) entries.shift();
  }

  /** Returns the entries whose ids are above `after`, oldest first. */
  entries(after = 0): LogEntry[] {
    return [...this.levels.values()]
      .flatMap((entries) => entries.filter(({ id }) => id > after))
      .sort((a, b) => a.id - b.id);
  }
}
