import { clearScreenDown, cursorTo, moveCursor } from "node:readline";
import { isPipe } from "../../base/stat-of.ts";
import { stdinReader } from "../../host/debugging.ts";
import type { Host } from "../../host/host.ts";
import { observingRequests, overriding } from "../../host/interpose.ts";
import type { StartTask } from "../../model/task-start.ts";
import type { Component, Topology } from "../../model/topology.ts";

/** The table appears after this time. A shorter run shows no table, and does not load the code for one. */
const TABLE_AFTER_MS = 500;
/** After other output, the table is drawn again when nothing has been printed for this long. */
const QUIET_MS = 100;

/**
 * Shows a live table below the scrolling lines of a terminal. The cursor stays above the table, so the table is erased by
 * clearing everything below the cursor. That works even after the user has typed something or resized the window.
 */
export class Screen {
  private table: ((width: number) => string[]) | undefined;
  private drawn = false;
  private printing = 0;
  private readonly redraw = setTimeout(() => this.draw(), QUIET_MS).unref();

  /**
   * Tells whether a live table can be shown. It cannot be shown while the user types the input. It also cannot be shown
   * when the results go into a pipe, because the program that reads them may print to this terminal at any moment.
   */
  static canShowTable(topology: Topology): boolean {
    if (!process.stderr.isTTY || process.env.TERM === "dumb") return false;
    if (stdinReader(topology) && process.stdin.isTTY) return false;
    return !topology.bolts.some(prints) || !isPipe(1);
  }

  readonly write = (text: string): void => {
    this.eraseTable();
    process.stderr.write(text);
  };

  /** Wraps the tasks that print to the terminal, so that the table is hidden while one of them is printing. */
  wrap(start: StartTask): StartTask {
    return (identity, events) => {
      if (!prints(identity.component) || !process.stdout.isTTY) return start(identity, events);
      // For each unanswered request, this list says whether it prints tuples.
      const unanswered: boolean[] = [];
      const task = start(
        identity,
        overriding(events, {
          answered: (answer) => {
            if (unanswered.shift() && --this.printing === 0) this.redraw.refresh();
            events.answered(answer);
          },
        }),
      );
      return observingRequests(task, ({ command }) => {
        unanswered.push(command === "tuples");
        if (command !== "tuples") return;
        this.printing++;
        this.eraseTable();
      });
    };
  }

  /** Shows this run's figures until it is over. */
  async show(host: Host): Promise<void> {
    const timer = setTimeout(async () => {
      const [monitor, { figuresLines }] = await Promise.all([host.monitor(), import("../observe/figures-text.ts")]);
      monitor.watch((figures) => {
        this.table = (width) => figuresLines(figures, width);
        if (this.drawn) this.draw();
        else this.redraw.refresh();
      });
    }, TABLE_AFTER_MS);
    await host.finished;
    clearTimeout(timer);
    this.table = undefined;
    this.printing = 0;
    this.eraseTable();
  }

  private eraseTable(): void {
    if (this.drawn) {
      cursorTo(process.stderr, 0);
      clearScreenDown(process.stderr);
    }
    this.drawn = false;
    this.redraw.refresh();
  }

  private draw(): void {
    if (!this.table || this.printing > 0) return;
    const { stderr } = process;
    const width = (stderr.columns || 80) - 1;
    const room = Math.max(2, (stderr.rows || 24) - 2);
    const all = this.table(width);
    const lines = all.length > room ? [...all.slice(0, room - 1), "… `polybolt status` shows the rest"] : all;
    cursorTo(stderr, 0);
    clearScreenDown(stderr);
    stderr.write(lines.map((line) => `\n${line.slice(0, width)}`).join(""));
    moveCursor(stderr, 0, -lines.length);
    cursorTo(stderr, 0);
    this.drawn = true;
  }
}

function prints({ role, source }: Component): boolean {
  if (role !== "bolt" || source.kind !== "builtin") return false;
  return source.name === "stdout" || /^\/dev\/(std|tty|fd)/.test(String(source.options.path));
}
