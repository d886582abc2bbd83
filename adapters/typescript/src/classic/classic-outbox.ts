import type { ByteQueue } from "../io/byte-queue.ts";
import { writeToHost } from "../io/stdio-guard.ts";
import type { Anchor, InputId, Outbox, Route } from "../outbox.ts";
import { escapeBytes, escapeFloat } from "../values/escapes.ts";
import type { Dialect } from "../values/snapshot.ts";
import { Float } from "../values/value.ts";
import { stringifyExact } from "./exact-json.ts";

const MAX_GATHERED_CHARACTERS = 1 << 16;

/**
 * Returns a function that removes the next classic frame from a queue and returns its text. That function returns
 * undefined until the whole frame has arrived.
 */
export function classicFrames(): (bytes: ByteQueue) => string | undefined {
  let lines: string[] = [];
  return (bytes) => {
    for (let line = bytes.takeLine(); line !== undefined; line = bytes.takeLine()) {
      const text = line.toString();
      if (/^end\r?\n/.test(text)) {
        const frame = lines.join("");
        lines = [];
        return frame;
      }
      lines.push(text);
    }
    return undefined;
  };
}

export class ClassicOutbox implements Outbox {
  /**
   * This dialect escapes only the values that JSON cannot hold, because the receiver may be a component that cannot
   * decode escapes.
   */
  readonly dialect: Dialect = {
    hugeIntegers: true,
    integer: (integer) => integer,
    float: (number) => (Number.isFinite(number) ? new Float(number) : escapeFloat(number)),
    bytes: escapeBytes,
    map: (map) => map,
  };
  /**
   * This is true while a spout is not handling a request. Storm does not read from the spout then, so `flush` keeps the
   * output until the next request.
   */
  betweenTurns = false;
  #gathered = "";

  send(message: object): void {
    this.flush();
    writeToHost(Buffer.from(frame(message)));
  }

  flush(): void {
    if (!this.betweenTurns) this.#write();
  }

  #write(): void {
    const bytes = Buffer.from(this.#gathered);
    this.#gathered = "";
    writeToHost(bytes);
  }

  boltEmit(route: Route, values: readonly unknown[], start: number, anchor: Anchor): void {
    const anchors = anchor === null ? [] : [anchor].flat();
    this.emit(route, values.slice(start, start + route.width), { anchors });
  }

  emit({ stream, task, needTaskIds }: Route, tuple: readonly unknown[], tracking: object): void {
    this.#gather({ command: "emit", stream, task, ...tracking, tuple, need_task_ids: needTaskIds });
    if (needTaskIds) this.#write();
  }

  ack(id: InputId): void {
    this.#gather({ command: "ack", id });
  }

  fail(ids: readonly InputId[], error: string | undefined): void {
    if (error !== undefined) this.#gather({ command: "error", msg: error });
    for (const id of ids) this.#gather({ command: "fail", id });
  }

  #gather(message: object): void {
    this.#gathered += frame(message);
    if (this.#gathered.length >= MAX_GATHERED_CHARACTERS) this.#write();
  }
}

function frame(message: object): string {
  // Escape the DEL character. Storm's parser crashes on an unescaped one when it is set up for direct emits.
  return `${stringifyExact(message).replaceAll("\x7f", "\\u007f")}\nend\n`;
}
