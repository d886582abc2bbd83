import type { Builtin, BuiltinContext, OptionProblem, Options } from "../builtin.ts";
import type { Format } from "./format.ts";
import { checkDelimiter, type FormatName, formatByExtension } from "./format-options.ts";
import type { ReadSettings } from "./input.ts";
import { JsonlFormat } from "./jsonl-format.ts";
import { linesFormat } from "./lines-format.ts";
import { MultilineFormat } from "./multiline-format.ts";
import { SourceFields } from "./source-fields.ts";

const LINE_FIELDS = ["line"];
const SOURCE_FIELD_OPTIONS = ["path_field", "line_number_field"];
const MULTILINE_OPTIONS = ["multiline_start", "multiline_continue"];

/** The options that the `file` and `stdin` spouts share, besides `format`. */
export const READ_OPTIONS: Builtin["options"] = {
  line_number_field: {
    type: "string",
    description: "The field of `outputs` that gets the number of the record's first line, counted from 1.",
  },
  encoding: {
    type: "string",
    description: "The encoding of text that has no BOM, such as `windows-1252` or `shift_jis`.",
    default: "utf-8",
  },
  multiline_start: {
    type: "string",
    description: "Lines: a regular expression for the first line of a record. Other lines join the record before them.",
  },
  multiline_continue: {
    type: "string",
    description: "Lines: a regular expression for the lines that join the record before them.",
  },
  multiline_timeout: {
    type: "duration",
    description: "Lines: how long the last record of a followed file or a pipe waits for further lines.",
    default: "1s",
  },
  delimiter: {
    type: "string",
    description: "CSV: the character between cells. By default it is detected from the header.",
  },
  header: {
    type: "boolean",
    description: "CSV: a row names the columns. If not, `outputs` names all of them in order.",
    default: true,
  },
  comment: { type: "string", description: 'CSV: lines that begin with this text, such as `"#"`, are skipped.' },
  quoting: {
    type: "boolean",
    description: "CSV: a cell may be in double quotes. If not, a quote is an ordinary character, as in plain TSV.",
    default: true,
  },
  allow_missing: {
    type: "boolean",
    description: "JSON lines: a missing key gives null instead of a dead letter.",
    default: false,
  },
};

/**
 * Returns the fields that a `file` or `stdin` spout emits. `named` has the names in `outputs`. Returns undefined if the
 * format needs those names and the user gave none.
 */
export function readFields(options: Options, named: readonly string[] | undefined): readonly string[] | undefined {
  const isLines = formatOf(options, recordFields(options, named)) === "lines";
  return isLines ? [...LINE_FIELDS, ...sourceFieldNames(options)] : named;
}

export function checkReadOptions(options: Options, outputs: readonly string[] | undefined): OptionProblem[] {
  const format = formatOf(options, recordFields(options, outputs));
  return [
    ...checkEncoding(options),
    ...checkDelimiter(options),
    ...checkComment(options, format),
    ...checkMultiline(options, format),
    ...checkSourceFields(options, outputs),
  ];
}

export async function readSettingsOf(context: BuiltinContext): Promise<ReadSettings> {
  const { options, component } = context;
  const outputs = component.outputs.get("default") ?? LINE_FIELDS;
  const hasSourceFields = sourceFieldNames(options).length > 0;
  const isMultiline = MULTILINE_OPTIONS.some((option) => options[option] !== undefined);
  return {
    encoding: (options.encoding as string | undefined) ?? "utf-8",
    sourceFields: hasSourceFields
      ? new SourceFields(outputs, options.path_field, options.line_number_field)
      : undefined,
    multilineTimeoutMs: isMultiline ? (options.multiline_timeout as number) : undefined,
    formatFor: await formatFactory(context, recordFields(options, outputs)),
  };
}

/**
 * Returns a function that gives the `Format` for one file. Each file needs its own, because a format remembers things
 * about its file, such as the header.
 */
async function formatFactory(
  { options, label, log }: BuiltinContext,
  fields: readonly string[],
): Promise<(name: string) => Format> {
  const format = formatOf(options, fields);
  if (format === "jsonl") return () => new JsonlFormat(fields, options.allow_missing === true);
  if (format === "lines") {
    const source = (options.multiline_start ?? options.multiline_continue) as string | undefined;
    if (source === undefined) return () => linesFormat;
    const pattern = new RegExp(source);
    const matchesFirstLine = options.multiline_start !== undefined;
    return () => new MultilineFormat((line) => pattern.test(line) === matchesFirstLine);
  }
  const { CsvFormat } = await import("./csv-format.ts");
  return (name) =>
    new CsvFormat({
      fields,
      delimiter: options.delimiter as string | undefined,
      hasHeader: options.header !== false,
      hasQuoting: options.quoting !== false,
      comment: options.comment as string | undefined,
      onTitle: (rows) =>
        log("info", label, `skipped ${rows} ${rows === 1 ? "row" : "rows"} above the header of ${name}`),
    });
}

/**
 * Returns the format to read: the option `format`, or else the one that the file's extension implies, or else `lines`.
 * The extension is ignored if the spout's only field is `line`.
 */
function formatOf({ format, path }: Options, fields: readonly string[]): FormatName {
  const emitsLines = fields.length === 1 && fields[0] === LINE_FIELDS[0];
  return (format as FormatName | undefined) ?? (emitsLines ? undefined : formatByExtension(String(path))) ?? "lines";
}

function sourceFieldNames(options: Options): string[] {
  return SOURCE_FIELD_OPTIONS.map((option) => options[option]).filter((name) => typeof name === "string");
}

/** Returns the fields whose values come from the record: all of `outputs` except the path and the line number. */
function recordFields(options: Options, outputs: readonly string[] | undefined): readonly string[] {
  return outputs?.filter((field) => !sourceFieldNames(options).includes(field)) ?? LINE_FIELDS;
}

function checkEncoding({ encoding }: Options): OptionProblem[] {
  try {
    new TextDecoder(encoding as string | undefined);
    return [];
  } catch {
    return [{ option: "encoding", message: "this is not a known encoding; try utf-8, utf-16le or windows-1252" }];
  }
}

function checkComment({ comment }: Options, format: FormatName): OptionProblem[] {
  if (comment === undefined) return [];
  if (format !== "csv") return [{ option: "comment", message: `this is only for CSV, but the format is ${format}` }];
  if (/^[^\r\n]+$/.test(comment as string)) return [];
  return [{ option: "comment", message: 'expected the text that begins a comment line, such as "#"' }];
}

function checkMultiline(options: Options, format: FormatName): OptionProblem[] {
  const [option, second] = MULTILINE_OPTIONS.filter((name) => options[name] !== undefined);
  if (option === undefined) return [];
  if (second !== undefined) return [{ option: second, message: `set either this or ${option}, not both` }];
  if (format !== "lines") return [{ option, message: `this is only for format: lines, but the format is ${format}` }];
  try {
    new RegExp(options[option] as string);
    return [];
  } catch (error) {
    return [{ option, message: `expected a regular expression in JavaScript's syntax. ${(error as Error).message}` }];
  }
}

function checkSourceFields(options: Options, outputs: readonly string[] | undefined): OptionProblem[] {
  const taken = outputs ? [] : [...LINE_FIELDS];
  return SOURCE_FIELD_OPTIONS.flatMap((option) => {
    const name = options[option] as string | undefined;
    if (name === undefined) return [];
    if (name === "" || taken.includes(name)) return [{ option, message: "give this field a name of its own" }];
    taken.push(name);
    if (outputs && !outputs.includes(name))
      return [{ option, message: `"outputs" has no field "${name}"; add it there` }];
    if (recordFields(options, outputs).length > 0) return [];
    return [{ option, message: '"outputs" also needs a field for the record itself' }];
  });
}
