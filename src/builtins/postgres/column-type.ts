import type { PostgresConnection } from "./connection.ts";

/** What the sink must know about a type to write a value for it. A domain counts as the type that it is based on. */
export type ColumnType =
  | { readonly kind: "json" | "bytea" | "scalar" }
  | { readonly kind: "array"; readonly element: ColumnType }
  | { readonly kind: "composite"; readonly sqlName: string; readonly attributes: readonly Column[] };

/** A column of a table, or an attribute of a composite type. */
export interface Column {
  readonly name: string;
  /** Its name and its type as SQL, both spelled by the server. */
  readonly sqlName: string;
  readonly sqlType: string;
  readonly type: ColumnType;
}

const FIND_COLUMNS = `
  SELECT attname AS name, quote_ident(attname) AS "sqlName", format_type(atttypid, atttypmod) AS "sqlType",
    atttypid AS "typeOid"
  FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum`;

/** Types of a fixed length, such as `point`, have an element type too, but are not arrays. */
const FIND_TYPE = `
  SELECT oid::regtype::text AS "sqlName", typbasetype AS base, typrelid AS relation,
    CASE WHEN typlen = -1 THEN typelem ELSE 0::oid END AS element
  FROM pg_type WHERE oid = $1`;

/** Each number is an object id, or 0 if the type has no such part. */
interface TypeRow {
  readonly sqlName: string;
  readonly base: number;
  readonly relation: number;
  readonly element: number;
}

/** Reads columns and their types, to any depth, from the server's catalog. */
export class Catalog {
  private readonly connection: PostgresConnection;
  private readonly types = new Map<number, ColumnType>();

  constructor(connection: PostgresConnection) {
    this.connection = connection;
  }

  async columnsOf(relationOid: number): Promise<Column[]> {
    const rows = await this.connection.query<Omit<Column, "type"> & { typeOid: number }>(FIND_COLUMNS, [relationOid]);
    const columns: Column[] = [];
    for (const { typeOid, ...names } of rows) columns.push({ ...names, type: await this.typeOf(typeOid) });
    return columns;
  }

  private async typeOf(oid: number): Promise<ColumnType> {
    const type = this.types.get(oid) ?? (await this.readType(oid));
    this.types.set(oid, type);
    return type;
  }

  private async readType(oid: number): Promise<ColumnType> {
    const [{ sqlName, base, relation, element }] = await this.connection.query<TypeRow>(FIND_TYPE, [oid]);
    if (base !== 0) return this.typeOf(base);
    if (element !== 0) return { kind: "array", element: await this.typeOf(element) };
    if (relation !== 0) return { kind: "composite", sqlName, attributes: await this.columnsOf(relation) };
    if (sqlName === "json" || sqlName === "jsonb") return { kind: "json" };
    return { kind: sqlName === "bytea" ? "bytea" : "scalar" };
  }
}

/** Letter case matters only where it tells two columns apart. */
export function findColumn(columns: readonly Column[], name: string): Column | undefined {
  const exact = columns.find((column) => column.name === name);
  if (exact) return exact;
  const alike = columns.filter((column) => column.name.toLowerCase() === name.toLowerCase());
  return alike.length === 1 ? alike[0] : undefined;
}
