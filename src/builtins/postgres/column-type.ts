import type { PostgresConnection } from "./connection.ts";

/**
 * What the sink must know about a PostgreSQL type to write a value of it. A domain, which is a type with added
 * constraints, counts as its base type.
 */
export type ColumnType =
  | { readonly kind: "json" | "bytea" | "scalar" }
  | { readonly kind: "array"; readonly element: ColumnType }
  | { readonly kind: "composite"; readonly sqlName: string; readonly attributes: readonly Column[] };

/** A column of a table, or an attribute of a composite type. */
export interface Column {
  readonly name: string;
  /** The column's name (`sqlName`) and its type (`sqlType`), as the server writes them in SQL. */
  readonly sqlName: string;
  readonly sqlType: string;
  readonly type: ColumnType;
}

const FIND_COLUMNS = `
  SELECT attname AS name, quote_ident(attname) AS "sqlName", format_type(atttypid, atttypmod) AS "sqlType",
    atttypid AS "typeOid"
  FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum`;

/**
 * The query that describes one type. It gives an element type only for arrays. Types of a fixed length, such as
 * `point`, also have one in the catalog, but are not arrays, so they get 0.
 */
const FIND_TYPE = `
  SELECT oid::regtype::text AS "sqlName", typbasetype AS base, typrelid AS relation,
    CASE WHEN typlen = -1 THEN typelem ELSE 0::oid END AS element
  FROM pg_type WHERE oid = $1`;

/**
 * The server's description of a type. The numbers are the object ids of a domain's base type, a composite type's
 * relation and an array's element type. Each is 0 if the type has no such part.
 */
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

/**
 * Returns the column with exactly this name, or else the only one whose name differs just in letter case. Returns
 * undefined if there is none, or if several differ just in case.
 */
export function findColumn(columns: readonly Column[], name: string): Column | undefined {
  const exact = columns.find((column) => column.name === name);
  if (exact) return exact;
  const alike = columns.filter((column) => column.name.toLowerCase() === name.toLowerCase());
  return alike.length === 1 ? alike[0] : undefined;
}
