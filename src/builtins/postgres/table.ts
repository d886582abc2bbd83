import { printable } from "../../base/printable.ts";
import { quote, suggest } from "../../base/suggest.ts";
import { EndingError } from "../serial-task.ts";
import { ServiceError } from "../service-error.ts";
import { Catalog, type Column, findColumn } from "./column-type.ts";
import type { PostgresConnection } from "./connection.ts";

/**
 * The query that finds the table named `$1`. It tries the name as it was typed, then as `schema.table`, and then both
 * ways in lower case, as SQL would.
 */
const FIND_TABLE = `
  SELECT found::oid AS oid, found::text AS "sqlName"
  FROM unnest(ARRAY[$1::text, lower($1)]) WITH ORDINALITY AS spellings (name, rank),
    coalesce(
      to_regclass(quote_ident(name)),
      to_regclass(quote_ident(substring(name FROM '^([^.]+)[.].')) || '.' || quote_ident(substring(name FROM '[.](.+)')))
    ) AS found
  WHERE found IS NOT NULL ORDER BY rank`;

/**
 * A table as the server describes it. Its statements use only names that the server returned, never text that a user
 * typed.
 */
export class Table {
  readonly sqlName: string;
  private readonly columns: readonly Column[];

  static async find(connection: PostgresConnection, name: string): Promise<Table> {
    const [found] = await connection.query<{ oid: number; sqlName: string }>(FIND_TABLE, [name]);
    if (!found) throw new ServiceError(`there is no table ${quote(name)}. Create it, or check "table"`, true);
    return new Table(found.sqlName, await new Catalog(connection).columnsOf(found.oid));
  }

  constructor(sqlName: string, columns: readonly Column[]) {
    this.sqlName = sqlName;
    this.columns = columns;
  }

  /**
   * Returns the column with this name, or throws an error that ends the run. The error's message quotes `source`, which
   * says where the name comes from.
   */
  column(name: string, source: string): Column {
    const column = findColumn(this.columns, name);
    if (column) return column;
    const names = this.columns.map((other) => other.name);
    const problem = `found no column ${quote(name)} in ${this.sqlName} for ${source}; ${suggest(name, names)}`;
    throw new EndingError("fatal", printable(problem));
  }

  /**
   * Returns the statement that inserts a batch. Its parameter `$1` is a JSON list of rows, whose keys are the columns'
   * positions. The server reads each value with the input function of its column's type, and so refuses a value that a
   * cast would round or truncate.
   */
  insert(columns: readonly Column[], key: readonly Column[]): string {
    const slot = (column: Column) => `"${columns.indexOf(column)}"`;
    const names = (some: readonly Column[]) => some.map(({ sqlName }) => sqlName).join(", ");
    const shape = columns.map((column) => `${slot(column)} ${column.sqlType}`).join(", ");
    const rows = `${columns.map(slot)} FROM ROWS FROM (json_to_recordset($1) AS (${shape})) WITH ORDINALITY AS batch`;
    const into = `INSERT INTO ${this.sqlName} (${names(columns)})`;
    if (key.length === 0) return `${into} SELECT ${rows}`;

    // One statement may not update a row twice, so only each key's last row goes in.
    const lastOfEach = `DISTINCT ON (${key.map(slot)}) ${rows} ORDER BY ${key.map(slot)}, ordinality DESC`;
    const updates = columns
      .filter((column) => !key.includes(column))
      .map(({ sqlName }) => `${sqlName} = excluded.${sqlName}`);
    const action = updates.length > 0 ? `UPDATE SET ${updates.join(", ")}` : "NOTHING";
    return `${into} SELECT ${lastOfEach} ON CONFLICT (${names(key)}) DO ${action}`;
  }
}
