import { Packr } from "msgpackr";
import { LineSplitter } from "../../src/subprocess/process/output-log.ts";
import { Connection } from "../../src/subprocess/wire/connection.ts";
import { createHandshake } from "../../src/subprocess/wire/handshake.ts";
import { identityOf, Recorder } from "./support.ts";

const packr = new Packr({ useRecords: false });

export const DIALECTS = ["classic json", "classic msgpack", "batch json", "batch msgpack"];

/** A message, or a body that is encoded already, as a child would frame it. */
export function frame(dialect, message) {
  const isJson = dialect.endsWith("json");
  const body = Buffer.from(
    typeof message === "string" || Buffer.isBuffer(message)
      ? message
      : isJson
        ? JSON.stringify(message)
        : packr.pack(message),
  );
  if (isJson) return Buffer.concat([body, Buffer.from(dialect === "batch json" ? "\n" : "\nend\n")]);
  if (dialect === "classic msgpack") return body;
  const header = Buffer.of(0xc1, 0, 0, 0, 0);
  header.writeUInt32BE(body.length, 1);
  return Buffer.concat([header, body]);
}

/** A connection with no process behind it: the test plays the child, and moves the clock. */
export class Conversation extends Recorder {
  stray = [];
  killedFor = undefined;
  #written = [];
  #timers = new Set();
  #now = 0;

  constructor(dialect, role = "bolt", { codec, ...overrides } = {}) {
    super();
    this.dialect = dialect;
    this.role = role;
    const identity = identityOf(
      role,
      { codec, serializer: dialect === "classic msgpack" ? "msgpack" : "json" },
      overrides,
    );
    const lines = new LineSplitter((line) => this.stray.push(line));
    const pipe = {
      write: (pieces) => this.#written.push(...pieces),
      log: (level, message) => this.log(level, "", message),
      strayOutput: (bytes) => (bytes.length > 0 ? lines.push(bytes) : lines.endLine()),
      kill: (cause) => {
        this.killedFor = cause;
      },
      after: (ms, action) => {
        const timer = { due: this.#now + ms, action };
        this.#timers.add(timer);
        return () => this.#timers.delete(timer);
      },
    };
    const { component } = identity;
    this.connection = new Connection(component, createHandshake(identity, component.source), pipe, this.events);
  }

  get reply() {
    const [protocol, codec] = this.dialect.split(" ");
    if (protocol === "classic") return frame(this.dialect, { pid: 1 });
    return frame("classic json", { pid: 1, polybolt: { version: 1, codec, role: this.role } });
  }

  /** Gets as far as `ready`, and forgets what has passed. */
  started() {
    this.connection.push(this.reply);
    this.say({ command: "sync" });
    this.seen.length = this.alive = 0;
    this.written();
    return this;
  }

  say(...messages) {
    this.connection.push(Buffer.concat(messages.map((message) => frame(this.dialect, message))));
  }

  /** What the host has written since this was last asked. */
  written() {
    return Buffer.concat(this.#written.splice(0));
  }

  /** The commands among that, for a classic JSON spout. */
  commands() {
    return [...String(this.written()).matchAll(/"command":"(\w+)"/g)].map((match) => match[1]);
  }

  pass(ms) {
    this.#now += ms;
    for (const timer of [...this.#timers]) if (timer.due <= this.#now && this.#timers.delete(timer)) timer.action();
  }
}
