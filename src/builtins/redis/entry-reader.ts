import { isUtf8 } from "node:buffer";
import { treeReader } from "../../values/decode.ts";
import { MalformedError, scanValues } from "../../values/scan.ts";
import type { Value } from "../../values/value.ts";
import type { Options } from "../builtin.ts";
import type { Entry } from "./group.ts";

export const WHOLE_ENTRY = ["id", "fields"];

/** Why an entry cannot become a tuple. The message continues a sentence that starts like "entry 1-0 of orders". */
class BadEntry extends Error {}

/** Converts the entries of a stream to tuples. */
export class EntryReader {
  private readonly outputs: readonly string[];
  private readonly names: readonly Buffer[];
  private readonly isWhole: boolean;
  private readonly options: Options;

  constructor(options: Options, outputs: readonly string[]) {
    this.options = options;
    this.outputs = outputs;
    this.names = outputs.map((name) => Buffer.from(name));
    this.isWhole = outputs.join() === WHOLE_ENTRY.join();
  }

  /** Returns the entry's tuple, or a text that says why the entry cannot become one. */
  read(id: string, fields: Entry[1]): Value[] | string {
    if (fields === null) return "was deleted from the stream before it was processed; trim the stream less";
    try {
      return this.isWhole ? [id, this.mapOf(fields)] : this.pick(id, fields);
    } catch (error) {
      if (error instanceof BadEntry) return error.message;
      throw error;
    }
  }

  private mapOf(fields: readonly Buffer[]): Value {
    const map = new Map<string, Value>();
    for (let at = 0; at < fields.length; at += 2) {
      const name = textOrBytes(fields[at]);
      if (typeof name !== "string") throw new BadEntry("has a field whose name is not valid UTF-8");
      if (map.has(name)) throw twice(name);
      map.set(name, this.valueOf(name, fields[at + 1]));
    }
    return map;
  }

  private pick(id: string, fields: readonly Buffer[]): Value[] {
    const tuple: Value[] = [];
    for (let column = 0; column < this.outputs.length; column++) {
      const name = this.outputs[column];
      tuple.push(name === this.options.id_field ? id : this.find(name, this.names[column], fields));
    }
    return tuple;
  }

  private find(name: string, nameBytes: Buffer, fields: readonly Buffer[]): Value {
    let found: Buffer | undefined;
    for (let at = 0; at < fields.length; at += 2) {
      if (!nameBytes.equals(fields[at])) continue;
      if (found) throw twice(name);
      found = fields[at + 1];
    }
    if (found) return this.valueOf(name, found);
    if (this.options.allow_missing) return null;
    throw new BadEntry(`has no field "${name}"; set allow_missing: true to get null instead`);
  }

  private valueOf(name: string, bytes: Buffer): Value {
    return this.options.values === "json" ? parseJson(name, bytes) : textOrBytes(bytes);
  }
}

/** The values that a dead letter keeps of an entry: its id, and a list that alternates its fields' names and values. */
export function entryAsWritten(id: string, fields: Entry[1]): Value[] {
  return [id, fields?.map(textOrBytes) ?? null];
}

function textOrBytes(bytes: Buffer): string | Buffer {
  return isUtf8(bytes) ? bytes.toString() : bytes;
}

function twice(name: string): BadEntry {
  return new BadEntry(`has the field ${JSON.stringify(name)} twice`);
}

const [OPEN, CLOSE] = [Buffer.from("["), Buffer.from("]")];

function parseJson(name: string, bytes: Buffer): Value {
  const list = Buffer.concat([OPEN, bytes, CLOSE]);
  let fault: string | undefined;
  try {
    const { length, end, refused } = scanValues("json", list, 0, list.length, "record");
    fault = length === 1 && end === list.length ? refused?.[0].reason : "not one value";
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    fault = error.message;
  }
  if (fault === undefined) return treeReader("json", list, 1).read(0);
  throw new BadEntry(`has no valid JSON in the field ${JSON.stringify(name)} (${fault}); "values: text" takes any`);
}
