// Runs one built-in as a classic child: `node storm-builtin.mjs SPEC.json`.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Builtin, BuiltinContext } from "../../../builtins/builtin.ts";
import type { Request, Task, TaskEvents } from "../../../model/task.ts";
import type { Component } from "../../../model/topology.ts";
import { classicFrame, encode, encodeWith, type Pieces } from "../../../subprocess/wire/encode.ts";
import { ClassicJsonFraming } from "../../../subprocess/wire/frames/classic-json.ts";
import { FrameReader } from "../../../subprocess/wire/frames/frame-reader.ts";
import { type Message, TEXT } from "../../../subprocess/wire/message.ts";
import { findSecrets, hideSecrets } from "../../../topology/secrets.ts";
import { substitute } from "../../../topology/variables.ts";
import { SinkTranslator } from "./sink-translator.ts";
import { type BuiltinSpec, portableBuiltin } from "./spec.ts";
import { SpoutTranslator } from "./spout-translator.ts";
import type { Pipe, Translator } from "./translator.ts";

const LEVELS = ["trace", "debug", "info", "warn", "error"];

const spec: BuiltinSpec = JSON.parse(readFileSync(process.argv[2], "utf8"));
const filled = Object.entries(spec.templates).map(([key, template]) => [
  key,
  substitute(template, (problem) => quit(`${spec.component} needs with.${key}, but on this worker ${problem}`)),
]);
const options = { ...spec.options, ...Object.fromEntries(filled) };
const source = { kind: "builtin", name: spec.use, options };
// A built-in reads only these properties of its component, so the others are left out.
const component = {
  name: spec.component,
  role: spec.role,
  outputs: new Map(spec.outputs),
  source,
} as unknown as Component;
const secrets = findSecrets([component], []);

const pipe: Pipe = {
  send: (message) =>
    write([
      encode("json", "msg" in message ? { ...message, msg: hideSecrets(String(message.msg), secrets) } : message),
    ]),
  sendTuple: (fields, values) => write(encodeWith("json", fields, "tuple", values)),
  pauseInput: (on) => (on ? process.stdin.pause() : process.stdin.resume()),
  log: (level, msg) => pipe.send({ command: "log", level: LEVELS.indexOf(level), msg }),
};

let translator: Translator | undefined;
let task: Task | undefined;
let isStopping = false;
/** Requests wait here until the built-in is ready. */
let early: Request[] | undefined = [];

function write(body: Pieces): void {
  // Escape the character DEL. Direct emits need Storm's JSON parser to run with `-DJSON_SMART_SIMPLE=true`. In that
  // mode the parser fails on an unescaped DEL, which ends the worker.
  process.stdout.write(String(Buffer.concat(classicFrame("json", body))).replaceAll("\x7f", "\\u007f"));
}

function quit(message: string): never {
  console.error(message);
  process.exit(1);
}

function request(next: Request): void {
  if (early) early.push(next);
  else if (!isStopping) task?.send(next);
}

function start(handshake: Message): void {
  writeFileSync(join(handshake.required("pidDir", TEXT), String(process.pid)), "");
  pipe.send({ pid: process.pid });
  const fields = JSON.parse(String(handshake.raw("context")))["source->stream->fields"];
  translator = spec.role === "spout" ? new SpoutTranslator(pipe, request) : new SinkTranslator(pipe, request, fields);

  const stateDir = mkdtempSync(join(tmpdir(), "polybolt-builtin-"));
  process.on("exit", () => rmSync(stateDir, { recursive: true, force: true }));
  const context: BuiltinContext = {
    component,
    options,
    label: spec.component,
    topologyName: spec.topologyName,
    stateDir,
    continuing: true,
    fresh: false,
    index: 0,
    stored: new Map(),
    usesState: () => false,
    rewindsFiles: () => false,
    isStopping: () => isStopping,
    log: (level, _source, message) => pipe.log(level, message),
  };
  const events: TaskEvents = {
    ...translator.events,
    ready() {
      const waiting = early ?? [];
      early = undefined;
      waiting.forEach(request);
    },
    state() {},
    progress() {},
    alive() {},
    waiting() {},
    ended({ kind, description }) {
      if (kind === "closed") process.exit(0);
      quit(hideSecrets(`${spec.component} ${description}`, secrets));
    },
  };
  task = (portableBuiltin(spec.role, spec.use) as Builtin).start(context, events);
}

function stop(): void {
  if (!task) process.exit(0);
  if (translator instanceof SpoutTranslator) translator.sendAcks();
  isStopping = true;
  task.close();
}

const reader = new FrameReader(new ClassicJsonFraming(), {
  message: (message) => (translator ? translator.receive(message) : start(message)),
  strayOutput() {},
  emptyFrame() {},
});
process.stdin.on("data", (chunk) => reader.push(chunk)).on("end", stop);
process.stdout.on("error", stop);
process.on("SIGTERM", stop);
