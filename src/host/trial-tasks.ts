import { standardOutput } from "../builtins/files/destination.ts";
import { jsonLines } from "../builtins/files/json-lines.ts";
import { SerialTask } from "../builtins/serial-task.ts";
import type { Answer, Emit, Request } from "../model/task.ts";
import type { StartTask } from "../model/task-start.ts";
import { decodeValue } from "../values/decode.ts";
import { encodeRows } from "../values/encode.ts";
import { MalformedError, scanValues } from "../values/scan.ts";
import type { Value } from "../values/value.ts";
import { overriding } from "./interpose.ts";
import type { Trial } from "./trial.ts";

/**
 * Starts the tasks of `polybolt try`. The component under test runs as usual. Its input is replaced by a reader of
 * tuples from standard input, and the bolts after it are replaced by printers.
 */
export function trialTasks(
  start: StartTask,
  { subject, input }: Trial,
  onBadLine: (message: string) => void,
): StartTask {
  return (identity, events) => {
    const { component } = identity;
    if (component.name === subject.name) return start(identity, events);
    if (component.role === "bolt" || !input) return new Printer(events);
    let lineNumber = 0;
    const emit = ({ rows, refusal }: Emit) => {
      const tuples: Value[][] = [];
      for (let row = 0; row < rows.count; row++) {
        lineNumber++;
        const line = decodeValue(rows, row);
        if (typeof line === "string" && line.trim() === "") continue;
        const tuple = refusal === undefined ? tupleOf(line as string, input.fields) : "is not UTF-8, or is too long";
        if (typeof tuple === "string") onBadLine(`line ${lineNumber} ${tuple}`);
        else tuples.push(tuple);
      }
      return tuples.length > 0 ? events.emit({ stream: input.stream, rows: encodeRows(tuples, "msgpack") }) : undefined;
    };
    const lineReader = { ...component, outputs: new Map([["default", ["line"]]]) };
    return start({ ...identity, component: lineReader }, overriding(events, { emit }));
  };
}

/**
 * Parses one line of JSON input, and returns its exact values in the order of `fields`. For a bad line, it returns a
 * text that says what is wrong.
 */
function tupleOf(line: string, fields: readonly string[]): Value[] | string {
  const expected = `give a JSON object with the fields ${fields.join(", ")}, or an array of their values`;
  const bytes = Buffer.from(`[${line}]`);
  let value: Value;
  try {
    const { offsets, length, end, flags, refused } = scanValues("json", bytes, 0, bytes.length, "classic");
    if (length !== 1 || end !== bytes.length) return `is not one JSON value; ${expected}`;
    if (refused) return `holds ${refused[0].reason}`;
    value = decodeValue({ codec: "json", bytes, offsets, width: 1, count: 1, flags }, 0);
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    return `is not JSON; ${expected}`;
  }
  if (Array.isArray(value)) return value.length === fields.length ? value : `has ${value.length} values; ${expected}`;
  if (!(value instanceof Map)) return `is not a tuple; ${expected}`;
  const record = value;
  const missing = fields.find((field) => !record.has(field));
  return missing === undefined ? fields.map((field) => record.get(field) as Value) : `lacks ${missing}; ${expected}`;
}

/** Prints tuples in the format of `polybolt tap`. A tuple from a stream other than `default` gets a `$stream` key. */
class Printer extends SerialTask {
  protected get failure(): string {
    return "could not write to standard output";
  }

  protected async open(): Promise<void> {}

  protected async handle(request: Request): Promise<Answer> {
    if (request.command !== "tuples") return {};
    const { stream, fields } = request.origin;
    const opening = `{"$stream":${JSON.stringify(stream)}${fields.length > 0 ? "," : ""}`;
    const lines = jsonLines(request.parts, fields).toString();
    const named = stream === "default" ? lines : lines.replace(/(?<=^|\n)\{/g, () => opening);
    await standardOutput().write(Buffer.from(named));
    if (!this.isEnding) this.events.ack([request.id, request.count]);
    return {};
  }

  protected async release(): Promise<void> {}
}
