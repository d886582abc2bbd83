import type { Context } from "./context.ts";
import type { InputId } from "./outbox.ts";
import type { Value } from "./values/value.ts";

/** One input of a bolt. `Fields` gives the type of each field, and is not checked at run time. */
export interface Tuple<Fields = Record<string, Value>> {
  readonly values: Value[];
  readonly fields: readonly string[];
  /** `component`, `stream` and `task` say where the tuple came from. */
  readonly component: string;
  readonly stream: string;
  readonly task: number;
  get<Name extends keyof Fields & string>(field: Name): Fields[Name];
  /** Returns the values by field name. Unlike the tuple itself, the result can be kept in `state`. */
  toObject(): Fields;
}

/** Holds the tuples of one request, which have the same sender, as one flat list of values. */
export class Rows {
  readonly component: string;
  readonly stream: string;
  readonly task: number;
  readonly values: Value[];
  readonly width: number;
  readonly fields: readonly string[];
  readonly #columns: Map<string, number>;

  constructor(
    context: Context,
    sender: { comp: string; stream: string; task: number },
    values: Value[],
    count: number,
  ) {
    this.component = sender.comp;
    this.stream = sender.stream;
    this.task = sender.task;
    this.values = values;
    this.width = values.length / count;
    this.fields = context["source->stream->fields"]?.[sender.comp]?.[sender.stream] ?? [];
    this.#columns = new Map(this.fields.map((field, column) => [field, column]));
  }

  columnOf(field: string): number {
    const column = this.#columns.get(field);
    if (column !== undefined) return column;
    const source = `"${this.component}" on stream "${this.stream}"`;
    throw new RangeError(`No field "${field}" in tuples from ${source}. They have: ${this.fields.join(", ")}.`);
  }
}

/** A tuple is rejected if its window has closed (`late`), or if its time is too far ahead of the clock (`future`). */
export type RejectionReason = "late" | "future";

/** Implements a tuple as a view of one row of `Rows`, so that no values are copied for it. */
export class Input implements Tuple {
  readonly id: InputId;
  outcome: "ack" | "fail" | RejectionReason | undefined;
  readonly #rows: Rows;
  readonly #start: number;

  constructor(id: InputId, rows: Rows, start: number) {
    this.id = id;
    this.#rows = rows;
    this.#start = start;
  }

  get values(): Value[] {
    return this.#rows.values.slice(this.#start, this.#start + this.#rows.width);
  }

  get fields(): readonly string[] {
    return this.#rows.fields;
  }

  get component(): string {
    return this.#rows.component;
  }

  get stream(): string {
    return this.#rows.stream;
  }

  get task(): number {
    return this.#rows.task;
  }

  get(field: string): Value {
    return this.#rows.values[this.#start + this.#rows.columnOf(field)];
  }

  toObject(): Record<string, Value> {
    return Object.fromEntries(this.fields.map((field) => [field, this.get(field)]));
  }

  isIn(rows: Rows): boolean {
    return this.#rows === rows;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): object {
    return { component: this.component, stream: this.stream, fields: this.fields, values: this.values };
  }
}
