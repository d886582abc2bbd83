import type { FinalReport, RunMonitor } from "../../host/monitor/run-monitor.ts";
import type { Summary } from "../../model/summary.ts";
import { shortenLetters } from "./commands.ts";
import type { FeedMessage } from "./messages.ts";
import type { PageConnection } from "./page-connection.ts";

/** Sends the current run's figures and log to every open page, once a second. */
export class Feed {
  monitor: RunMonitor | undefined;
  private runId = 0;
  private finalReport: Promise<FinalReport> | undefined;
  /** The latest `figures` message of the current run, or its `end` message once the run has ended. */
  private latest: FeedMessage | undefined;
  /** Each page, with the id of the last log entry that it was sent. */
  private readonly pages = new Map<PageConnection, number>();

  show(monitor: RunMonitor): void {
    this.monitor = monitor;
    this.runId++;
    this.finalReport = monitor.finalReport();
    this.latest = undefined;
    for (const page of this.pages.keys()) this.sendRun(page);
    monitor.watch((figures) => this.publish({ type: "figures", figures }));
  }

  async finish(summary: Summary): Promise<void> {
    if (!this.finalReport) return;
    const { figures, letters } = await this.finalReport;
    this.publish({ type: "end", summary, figures, letters: letters && shortenLetters(letters) });
  }

  add(page: PageConnection): void {
    this.pages.set(page, 0);
    void page.closed.then(() => this.pages.delete(page));
    this.sendRun(page);
  }

  /** Closes the connection to every page. Resolves when the pages have read all that was sent to them. */
  async close(): Promise<void> {
    await Promise.all(Array.from(this.pages.keys(), (page) => page.close()));
  }

  private publish(message: FeedMessage): void {
    this.latest = message;
    for (const page of this.pages.keys()) this.sendUpdate(page);
  }

  private sendRun(page: PageConnection): void {
    const { monitor, runId } = this;
    if (!monitor) return;
    this.pages.set(page, 0);
    page.send({ type: "run", runId, description: monitor.description, history: monitor.history() });
    this.sendUpdate(page);
  }

  private sendUpdate(page: PageConnection): void {
    const entries = this.monitor?.recentLog(this.pages.get(page)) ?? [];
    if (entries.length > 0) {
      this.pages.set(page, entries[entries.length - 1].id);
      page.send({ type: "log", entries });
    }
    if (this.latest) page.send(this.latest);
  }
}
