import type { TuplesRequest } from "../../model/task.ts";
import { encodeRows } from "../../values/encode.ts";
import type { Builtin, Options } from "../builtin.ts";
import { EndingError } from "../serial-task.ts";
import type { Destination } from "./destination.ts";
import { formatByExtension } from "./format-options.ts";
import { jsonLines } from "./json-lines.ts";
import { csvLines, plainLines, type TextStyle } from "./text-rows.ts";

const MAX_HEADER_BYTES = 1 << 20;
const SHOWN_CHARACTERS = 200;

/** The options that the `file` and `stdout` sinks share, besides `format`. */
export const WRITE_OPTIONS: Builtin["options"] = {
  delimiter: { type: "string", description: "CSV: the character between cells. By default a comma; in .tsv, a tab." },
  formulas: {
    type: "boolean",
    description: "CSV: write text unchanged even if a spreadsheet would run it as a formula.",
    default: false,
  },
};

/** Formats a request's tuples as the lines to write. */
export type Writer = (request: TuplesRequest) => Buffer;

export async function writerFor(options: Options, name: string, destination: Destination): Promise<Writer> {
  const format = options.format ?? formatByExtension(name) ?? "jsonl";
  if (format === "jsonl") return ({ parts, origin }) => jsonLines(parts, origin.fields);
  const style = {
    delimiter: (options.delimiter as string | undefined) ?? (/\.tsv$/i.test(name) ? "\t" : ","),
    allowsFormulas: options.formulas === true,
    isForTerminal: destination.isTerminal === true,
  };
  if (format === "lines") return ({ parts }) => plainLines(parts, style);
  const held = new TextDecoder().decode(await destination.start?.(MAX_HEADER_BYTES));
  return csvWriter(style, name, held === "" ? undefined : held.split(/\r?\n/, 1)[0]);
}

/**
 * Returns a writer of CSV rows. It writes a header before the first row, unless the file already has one (`existing`).
 * It throws if a request's fields differ from the header.
 */
function csvWriter(style: TextStyle, name: string, existing: string | undefined): Writer {
  let header = existing;
  return ({ parts, origin }) => {
    const names = csvLines([encodeRows([origin.fields], "msgpack")], style);
    const wanted = names.toString().split("\n", 1)[0];
    const isFirst = header === undefined;
    header ??= wanted;
    if (header !== wanted) {
      const columns = JSON.stringify(header.slice(0, SHOWN_CHARACTERS));
      const cause = `its header is ${columns}, but ${origin.component} sends ${JSON.stringify(wanted)}`;
      throw new EndingError("fatal", `cannot add to ${name}: ${cause}. Give these tuples a file of their own`);
    }
    return isFirst ? Buffer.concat([names, csvLines(parts, style)]) : csvLines(parts, style);
  };
}
