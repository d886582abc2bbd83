import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { Packr } from "msgpackr";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const packr = new Packr({ useRecords: false, useToJSON: false, int64AsType: "bigint" });

export const scratch = mkdtempSync(join(tmpdir(), "polybolt-adapter-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

// Bundle the adapter as the build does, into a folder where the components' own imports cannot find it.
export const dist = join(scratch, "package/dist");
buildSync({
  entryPoints: {
    adapter: here("../src/index.ts"),
    "adapter-testing": here("../src/testing/index.ts"),
    register: here("../src/loader/register.ts"),
    hooks: here("../src/loader/hooks.ts"),
    "loader-compile": here("../src/loader/compile.ts"),
  },
  outdir: dist,
  bundle: true,
  splitting: true,
  chunkNames: "adapter-[hash]",
  platform: "node",
  format: "esm",
});
writeFileSync(join(dist, "../package.json"), '{"type":"module"}');
symlinkSync(here("../../../node_modules"), join(dist, "../node_modules"));

const context = {
  taskid: 2,
  componentid: "subject",
  "stream->outputfields": { default: ["value"], pairs: ["left", "right"] },
  "source->stream->fields": { source: { default: ["value"] } },
};

/** Writes the files to a new folder, and runs the first as the host would. */
export function launch(t, files, env = {}) {
  const cwd = mkdtempSync(join(scratch, "component-"));
  for (const [name, text] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  const child = spawn(process.execPath, ["--import", join(dist, "register.js"), Object.keys(files)[0]], {
    cwd,
    env: { PATH: process.env.PATH, XDG_CACHE_HOME: join(scratch, "cache"), POLYBOLT_TASK: "subject:2", ...env },
  });
  t.teardown(() => child.kill("SIGKILL"));
  return new Host(child, cwd);
}

/** Starts a bolt or spout with this class body, and prepares it. `wire` is `classic` or a codec. */
export async function start(t, wire, base, body, offer = {}, entries = undefined) {
  const imports =
    'import { Bolt, Float, Session, Sliding, Spout, Tumbling, WindowBolt } from "polybolt/adapter"; import { once } from "node:events";';
  const host = launch(t, { "subject.mjs": `${imports} new (class extends ${base} {${body}})().run();` });
  await host.handshake(wire === "classic" ? undefined : [wire], offer);
  if (entries) await host.ask({ command: "restore", entries });
  if (wire !== "classic") host.prepared = await host.ask({ command: "prepare" });
  return host;
}

/** Acts as the host. It accepts only frames, so any other output fails the test. */
class Host {
  wire = "classic";
  stderr = "";
  lastFrame = "";
  unread = Buffer.alloc(0);

  constructor(child, cwd) {
    this.child = child;
    this.cwd = cwd;
    this.chunks = child.stdout[Symbol.asyncIterator]();
    this.exited = Promise.all([once(child, "exit"), once(child.stderr, "end")]).then(([[status]]) => status);
    child.stderr.on("data", (chunk) => {
      this.stderr += chunk;
    });
  }

  async handshake(codecs, { conf = {}, ...offer } = {}) {
    this.send({ conf, pidDir: this.cwd, context, polybolt: codecs && { versions: [1], codecs, ...offer } });
    this.reply = await this.read();
    this.wire = this.reply.polybolt?.codec ?? "classic";
  }

  frame(message) {
    if (this.wire !== "msgpack") {
      const text = typeof message === "string" ? message : JSON.stringify(message);
      return Buffer.from(this.wire === "json" ? `${text}\n` : `${text}\nend\n`);
    }
    const frame = Buffer.concat([Buffer.of(0xc1, 0, 0, 0, 0), packr.pack(message)]);
    frame.writeUInt32BE(frame.length - 5, 1);
    return frame;
  }

  send(message) {
    this.child.stdin.write(this.frame(message));
  }

  async read() {
    for (;;) {
      const message = this.takeMessage();
      if (message) return message;
      const { value, done } = await this.chunks.next();
      if (done) throw new Error(`exited with ${await this.exited}: ${this.stderr}`);
      this.unread = Buffer.concat([this.unread, value]);
    }
  }

  takeMessage() {
    const { unread } = this;
    if (this.wire === "msgpack") {
      if (unread.length < 5 || unread.length < 5 + unread.readUInt32BE(1)) return undefined;
      this.unread = unread.subarray(5 + unread.readUInt32BE(1));
      return packr.unpack(unread.subarray(5, unread.length - this.unread.length));
    }
    const ending = this.wire === "json" ? "\n" : "\nend\n";
    const end = unread.indexOf(ending);
    if (end < 0) return undefined;
    this.unread = unread.subarray(end + ending.length);
    this.lastFrame = unread.toString("utf8", 0, end);
    return JSON.parse(this.lastFrame);
  }

  /** Reads and returns all messages up to and including the next one with this command. */
  async readUntil(command) {
    const messages = [];
    while (messages.at(-1)?.command !== command) messages.push(await this.read());
    return messages;
  }

  /** Sends a request, and returns a summary of the answer that does not depend on how it was split into frames. */
  async ask(request) {
    this.send(request);
    return summarize(await this.readUntil("sync"));
  }

  close() {
    this.child.stdin.end();
    return this.exited;
  }
}

export const tuples = (values, id = 1) => ({
  command: "tuples",
  id,
  comp: "source",
  stream: "default",
  task: 1,
  count: values.length,
  values,
});

export const classicTuple = (id, value) => ({ id, comp: "source", stream: "default", task: 1, tuple: [value] });

export function summarize(messages) {
  const only = (command) => messages.filter((message) => message.command === command);
  const expand = ({ ids }) =>
    ids.flatMap((id, i) => (i % 2 ? [] : Array.from({ length: ids[i + 1] }, (_, n) => id + n)));
  const emits = only("emit");
  return {
    messages,
    emits,
    values: emits.flatMap((emit) => emit.values ?? emit.tuple),
    anchors: emits.flatMap(({ anchors, counts = [] }) => counts.flatMap((count, i) => Array(count).fill(anchors[i]))),
    acked: only("ack").flatMap(expand),
    fails: only("fail"),
    logs: only("log"),
    sync: messages.at(-1),
  };
}
