import type { WindowShape } from "../hooks.ts";
import type { Table } from "../state/table.ts";
import { fromMicros } from "./seconds.ts";

/** The clock that closes windows. Count windows have none. */
export type Clock = "event" | "wall" | undefined;

/** The key under which the metadata table stores the window settings. */
const SHAPE = "shape";
const CLOCK_NAMES: Record<string, string> = { event: " on event time", wall: " on the wall clock" };

/**
 * Returns the text in which window settings are stored: `BY LENGTH EVERY`. Each entry of the windows table holds this
 * text. The metadata table holds it too, followed by the name of the clock.
 */
export function shapeText({ by, length, every }: WindowShape): string {
  return `${by} ${length} ${every}`;
}

/** Records the window settings in a bolt's state, so that a resume or reload with other settings is refused. */
export class SavedShape {
  readonly #metadata: Table<unknown>;
  readonly #text: string;

  /** Throws if the saved state was made with another `shape` or `clock`. */
  constructor(metadata: Table<unknown>, windows: Table<{ shape: string }>, shape: WindowShape, clock: Clock) {
    this.#metadata = metadata;
    this.#text = clock === undefined ? shapeText(shape) : `${shapeText(shape)} ${clock}`;
    // Older checkpoints do not have the settings in the metadata table. Their window entries hold the shape but not the
    // clock, so only the shape is compared.
    const recorded = metadata.peek(SHAPE) as string | undefined;
    const [firstKey] = windows.keys();
    const saved = recorded ?? (firstKey === undefined ? undefined : windows.peek(firstKey)?.shape);
    if (saved === undefined || saved === (recorded === undefined ? shapeText(shape) : this.#text)) return;
    throw new Error(
      `The saved state was made with ${describe(saved)}, but the bolt now has ${describe(this.#text)}. ` +
        "The two cannot be mixed: change the window back, or run with --fresh to start over.",
    );
  }

  /**
   * Stores the window settings in the state, unless they are there already. Call it whenever a window opens, because a
   * rollback may have removed them.
   */
  record(): void {
    if (!this.#metadata.has(SHAPE)) this.#metadata.set(SHAPE, this.#text);
  }
}

function describe(text: string): string {
  const [by, length, every, clock] = text.split(" ");
  const amount = (size: string) => (by === "count" ? `${size} tuples` : `${fromMicros(Number(size))} s`);
  const onClock = CLOCK_NAMES[clock] ?? "";
  if (by === "gap") return `session windows with a gap of ${amount(length)}${onClock}`;
  if (length === every) return `tumbling windows of ${amount(length)}${onClock}`;
  return `sliding windows of ${amount(length)} every ${amount(every)}${onClock}`;
}
