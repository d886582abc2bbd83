import { clearScreenDown, cursorTo, moveCursor } from "node:readline";
import { isPipe } from "../../base/stat-of.ts";
import { stdinReader } from "../../host/debugging.ts";
import type { Host } from "../../host/host.ts";
import { overhearing, overriding } from "../../host/interpose.ts";
import type { StartTask } from "../../model/task-start.ts";
import type { Component, Topology } from "../../model/topology.ts";

/** A run that is over by then shows no table, and loads nothing for one. */
const TABLE_AFTER_MS = 500;
/** How long the terminal has to be left alone before the table comes back. */
const QUIET_MS = 100;

/**
 * A terminal with a live table under its scrolling lines. The cursor rests above the table, so erasing it is always
 * safe, whatever was typed and however the window was resized.
 */
export class Screen {
  private table: ((width: number) => string[]) | undefined;
  private drawn = false;
  private printing = 0;
  private readonly redraw = setTimeout(() => this.draw(), QUIET_MS).unref();

  /** Not while the user types the input, nor when another program may print the results here at any moment. */
  static suits(topology: Topology): boolean {
    if (!process.stderr.isTTY || process.env.TERM === "dumb") return false;
    if (stdinReader(topology) && process.stdin.isTTY) return false;
    return !topology.bolts.some(prints) || !isPipe(1);
  }

  readonly write = (text: string): void => {
    this.makeWay();
    process.stderr.write(text);
  };

  /** Keeps the table away while a sink is printing. */
  wrap(start: StartTask): StartTask {
    return (identity, events) => {
      if (!prints(identity.component) || !process.stdout.isTTY) return start(identity, events);
      const owed: boolean[] = [];
      const task = start(
        identity,
        overriding(events, {
          answered: (answer) => {
            if (owed.shift() && --this.printing === 0) this.redraw.refresh();
            events.answered(answer);
          },
        }),
      );
      return overhearing(task, ({ command }) => {
        owed.push(command === "tuples");
        if (command !== "tuples") return;
        this.printing++;
        this.makeWay();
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
    this.makeWay();
  }

  private makeWay(): void {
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
