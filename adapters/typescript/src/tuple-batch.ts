import type { InputId } from "./outbox.ts";
import { Input, type Rows, type Tuple } from "./tuple.ts";
import type { Value } from "./values/value.ts";

/** The inputs of one `processMany` call. They share a sender and a stream. */
export interface Batch<Fields = Record<string, Value>> extends Iterable<Tuple<Fields>> {
  readonly length: number;
  readonly fields: readonly string[];
  readonly component: string;
  readonly stream: string;
  /** Returns one field's value of every tuple, as a new array. */
  column<Name extends keyof Fields & string>(field: Name): Fields[Name][];
}

export class InputBatch implements Batch {
  readonly firstId: InputId;
  length: number;
  /** The batch's tuples. They are created only if the bolt asks for them, because `column` works without them. */
  inputs: Input[] | undefined;
  readonly #rows: Rows;

  constructor(firstId: InputId, rows: Rows, length: number) {
    this.firstId = firstId;
    this.length = length;
    this.#rows = rows;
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

  column(field: string): Value[] {
    const { values, width } = this.#rows;
    if (this.inputs && this.length * width < values.length) return this.inputs.map((input) => input.get(field));
    const column: Value[] = [];
    for (let i = this.#rows.columnOf(field); i < values.length; i += width) column.push(values[i]);
    return column;
  }

  /** Removes the tuples that have been rejected. Returns true if there were any. */
  dropRejected(): boolean {
    const { length } = this;
    this.inputs = this.tuples().filter((input) => input.outcome !== "future");
    this.length = this.inputs.length;
    return this.length < length;
  }

  holds(input: Input): boolean {
    return input.isIn(this.#rows);
  }

  tuples(): Input[] {
    const idOf = (row: number) => (row === 0 ? this.firstId : (this.firstId as number) + row);
    this.inputs ??= Array.from(
      { length: this.length },
      (_, row) => new Input(idOf(row), this.#rows, row * this.#rows.width),
    );
    return this.inputs;
  }

  [Symbol.iterator](): Iterator<Tuple> {
    return this.tuples().values();
  }
}
