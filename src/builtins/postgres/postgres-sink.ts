import type { Builtin, OptionProblem, Options } from "../builtin.ts";
import { checkUrl, PASSWORD_OPTION } from "../database/address.ts";
import { InsertingSink } from "./inserting-sink.ts";
import { SslSettings } from "./ssl-mode.ts";

export const postgresSink: Builtin = {
  name: "postgres",
  role: "bolt",
  description: "Writes each tuple to a [PostgreSQL table](redis-and-postgres.md#writing-a-table) as a row, in batches.",
  guarantee:
    "A tuple is acked when its row is committed, so each tuple is written at least once. With `key`, a repeated " +
    "tuple adds no second row. If the table refuses a row, only that tuple becomes a dead letter, and the rest of " +
    "its batch is written.",
  options: {
    url: {
      type: "string",
      secret: true,
      required: true,
      description: "The database, as in `postgres://user:password@host:5432/shop?sslmode=verify-full`.",
    },
    password: PASSWORD_OPTION,
    table: { type: "string", required: true, description: "`name` or `schema.name`, with a column for each field." },
    key: {
      type: "list",
      description: "Columns with a unique index. A row whose key exists updates the other columns.",
    },
  },
  fields: [],
  maxParallelism: 64,
  check: (options) => [...checkAddress(options), ...checkTable(options)],
  start: (context, events) => new InsertingSink(context, events),
};

function checkAddress(options: Options): OptionProblem[] {
  const problems = checkUrl(options, ["postgres", "postgresql"]);
  if (problems.length > 0) return problems;
  const { problem } = new SslSettings(new URL(options.url as string));
  return problem === undefined ? [] : [{ option: "url", message: problem }];
}

function checkTable({ table }: Options): OptionProblem[] {
  return table === "" ? [{ option: "table", message: "expected the name of a table" }] : [];
}
