import type { Summary } from "../engine/summary.ts";
import type { Figures } from "../observe/figures.ts";
import type { RunMonitor } from "../observe/run-monitor.ts";
import type { LineStream } from "./line-stream.ts";
import type { FeedMessage } from "./messages.ts";

/** Tells every open page about the current run, once a second. */
export class Feed {
  monitor: RunMonitor | undefined;
  private figures: Figures | undefined;
  private summary: Summary | undefined;
  /** Each page, with the id of the last log entry that it has had. */
  private readonly pages = new Map<LineStream<FeedMessage>, number>();

  show(monitor: RunMonitor): void {
    this.monitor = monitor;
    this.figures = undefined;
    this.summary = undefined;
    for (const page of this.pages.keys()) this.introduce(page);
    monitor.watch((figures) => {
      if (this.monitor !== monitor || this.summary) return;
      this.figures = figures;
      for (const page of this.pages.keys()) this.update(page);
    });
  }

  finish(summary: Summary): void {
    this.summary = summary;
    for (const page of this.pages.keys()) this.update(page);
  }

  add(page: LineStream<FeedMessage>): void {
    this.pages.set(page, 0);
    void page.closed.then(() => this.pages.delete(page));
    this.introduce(page);
  }

  /** Resolves when the pages have been sent everything. */
  async close(): Promise<void> {
    await Promise.all(Array.from(this.pages.keys(), (page) => page.end()));
  }

  private introduce(page: LineStream<FeedMessage>): void {
    if (!this.monitor) return;
    this.pages.set(page, 0);
    page.send({ type: "run", description: this.monitor.description, history: this.monitor.history() });
    this.update(page);
  }

  private update(page: LineStream<FeedMessage>): void {
    const { monitor, figures, summary } = this;
    const lastSeen = this.pages.get(page) ?? 0;
    const entries = monitor?.recentLog().filter(({ id }) => id > lastSeen) ?? [];
    if (entries.length > 0) {
      this.pages.set(page, entries[entries.length - 1].id);
      page.send({ type: "log", entries });
    }
    if (figures) page.send({ type: "figures", figures });
    if (summary) page.send({ type: "end", summary });
  }
}
