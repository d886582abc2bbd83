import { printable } from "../../base/printable.ts";
import type { Origin, TaskEvents, TuplesRequest } from "../../model/task.ts";
import type { BuiltinContext } from "../builtin.ts";
import { StoringSink } from "../database/storing-sink.ts";
import { EndingError } from "../serial-task.ts";
import type { Column } from "./column-type.ts";
import { isTimeout, type PostgresConnection, postgresAt, rowFault } from "./connection.ts";
import { JsonBatch } from "./json-batch.ts";
import { Table } from "./table.ts";

interface Plan {
  readonly columns: readonly Column[];
  readonly statement: string;
}

/**
 * The PostgreSQL sink's task. It inserts each batch with one statement. If the server refuses a batch, the sink sends
 * each half separately, and keeps splitting until each bad row is alone.
 */
export class InsertingSink extends StoringSink<PostgresConnection> {
  private table = new Table("", []);
  private key: readonly Column[] = [];
  private readonly plans = new WeakMap<Origin, Plan>();

  constructor(context: BuiltinContext, events: TaskEvents) {
    super(context, events, postgresAt(context.options));
  }

  protected async prepare(connection: PostgresConnection): Promise<void> {
    const { table, key = [] } = this.context.options;
    this.table = await Table.find(connection, table as string);
    this.key = [...new Set((key as string[]).map((name) => this.table.column(name, '"key"')))];
    // EXPLAIN writes nothing, but it fails if the key has no unique index.
    if (this.key.length > 0) await connection.query(`EXPLAIN ${this.table.insert(this.key, this.key)}`, ["[]"]);
  }

  protected async store({ id, count, origin, parts }: TuplesRequest): Promise<void> {
    const { columns, statement } = this.plans.get(origin) ?? this.plan(origin);
    const batch = new JsonBatch(parts, columns, this.key);

    const insert = async (start: number, end: number): Promise<void> => {
      if (start === end) return;
      const isAlone = end - start === 1;
      const fault = await this.write(id + start, end - start, (connection) =>
        tryInsert(connection, statement, batch.list(start, end), isAlone),
      );
      if (fault === undefined) return;
      if (isAlone) return this.refuseRow(id + start, fault);
      const middle = (start + end) >> 1;
      await insert(start, middle);
      await insert(middle, end);
    };

    let start = 0;
    for (const [index, fault] of batch.faults) {
      await insert(start, index);
      this.refuseRow(id + index, fault);
      start = index + 1;
    }
    await insert(start, count);
  }

  private refuseRow(id: number, fault: string): void {
    this.refuse(id, 1, printable(`${this.table.sqlName} refused the row: ${fault}`));
  }

  private plan(origin: Origin): Plan {
    const { component, fields } = origin;
    const columns = fields.map((field) => this.table.column(field, `that field of ${component}`));
    const missing = this.key.find((column) => !columns.includes(column));
    if (missing || columns.length === 0) {
      const wanted = missing ? `${missing.sqlName}, which is in "key"` : "any column";
      throw new EndingError("fatal", `${this.failure}: ${component} has no field for ${wanted}. Add it to "outputs"`);
    }
    const plan = { columns, statement: this.table.insert(columns, this.key) };
    this.plans.set(origin, plan);
    return plan;
  }
}

/** Inserts the rows. Returns why the server refused them, or undefined if it took them. */
async function tryInsert(
  connection: PostgresConnection,
  statement: string,
  rows: string,
  isAlone: boolean,
): Promise<string | undefined> {
  try {
    await connection.query(statement, [rows]);
    return undefined;
  } catch (error) {
    // A timeout of several rows counts as a refusal, so that the caller splits them. Fewer rows may finish within
    // `statement_timeout`.
    const fault = isTimeout(error) && !isAlone ? "it took too long" : rowFault(error);
    if (fault === undefined) throw error;
    return fault;
  }
}
