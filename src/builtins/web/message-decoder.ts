import { isUtf8 } from "node:buffer";
import { Output } from "../../values/bytes.ts";
import { JsonWalker } from "../../values/json/walk.ts";
import { writeJsonText } from "../../values/json/write.ts";
import { MalformedError } from "../../values/malformed-error.ts";
import type { BuiltinContext } from "../builtin.ts";
import type { Records, Results } from "../files/format.ts";
import { JsonlFormat } from "../files/jsonl-format.ts";
import { type MessageFormat, messageFormat } from "./message-options.ts";

/**
 * Converts messages to tuples with exact values. With the formats `json` and `text`, a message is first wrapped in an
 * object, so that the reader of JSON lines can read every format.
 */
export class MessageDecoder {
  private readonly format: MessageFormat;
  private readonly objects: JsonlFormat;

  /** `leading` is `["event"]` if each message has an event type, which then comes first in its tuple. */
  constructor({ options, component }: BuiltinContext, leading: readonly string[] = []) {
    const fields = component.outputs.get("default") as readonly string[];
    this.format = messageFormat(options, fields, leading);
    const keys = this.format === "keys" ? fields : [...leading, "message"];
    this.objects = new JsonlFormat(keys, options.allow_missing === true);
  }

  /**
   * Converts messages to tuples, in order. Valid messages go to `results.good` as rows, and each invalid one goes to
   * `results.bad` with the reason. `events` has the event type of each message, if there are any.
   */
  decode({ text, bounds }: Records, results: Results, events: readonly (string | undefined)[] = []): void {
    const objects = new Output((bounds.at(-1) ?? 0) - (bounds[0] ?? 0) + bounds.length * 16);
    const objectBounds: number[] = [];
    const faults = new Map<number, string>();
    for (let index = 0; index * 2 < bounds.length; index++) {
      const message = text.subarray(bounds[index * 2], bounds[index * 2 + 1]);
      const fault = this.faultOf(message);
      objectBounds.push(objects.at);
      if (fault === undefined) this.writeObject(objects, message, events[index]);
      else {
        faults.set(index, fault);
        // Write a value that is not an object. The reader then reports this message as bad, in order with the others.
        objects.ascii("null");
      }
      objectBounds.push(objects.at);
    }
    this.objects.convert(
      { text: objects.finish(), bounds: objectBounds },
      { good: (rows) => results.good(rows), bad: (index, reason) => results.bad(index, faults.get(index) ?? reason) },
    );
  }

  private faultOf(message: Buffer): string | undefined {
    if (!isUtf8(message)) return "is not valid UTF-8";
    if (this.format === "text") return undefined;
    const fault = whyNotJson(message);
    return fault && `is not valid JSON: ${fault}. Set "format: text" if the feed sends other text`;
  }

  private writeObject(out: Output, message: Buffer, event: string | undefined): void {
    if (this.format === "keys") {
      out.copy(message, 0, message.length);
      return;
    }
    out.ascii("{");
    if (event !== undefined) {
      const name = Buffer.from(event);
      out.ascii('"event":');
      writeJsonText(out, name, 0, name.length);
      out.ascii(",");
    }
    out.ascii('"message":');
    if (this.format === "text") writeJsonText(out, message, 0, message.length);
    else out.copy(message, 0, message.length);
    out.ascii("}");
  }
}

const SPACE = Buffer.from(" ");

export function whyNotJson(message: Buffer): string | undefined {
  // Add a space after a bare number or word. At the very end of the text, the walker would take it for unfinished.
  const text = '}]"'.includes(String.fromCharCode(message.at(-1) ?? 0)) ? message : Buffer.concat([message, SPACE]);
  const walker = new JsonWalker(text, text.length);
  try {
    const end = walker.value(0);
    if (end < 0) return "it ends too soon";
    return walker.space(end) < 0 ? undefined : "there is more text after its value";
  } catch (error) {
    if (error instanceof MalformedError) return error.message;
    throw error;
  }
}
