import type { Request, TaskEvents } from "../../model/task.ts";
import type { Component } from "../../model/topology.ts";
import { skipSpace } from "../../values/json/tokens.ts";
import type { Codec } from "../../values/rows.ts";
import { BatchDriver } from "./batch-driver.ts";
import { ClassicBolt } from "./classic-bolt.ts";
import { ClassicSpout } from "./classic-spout.ts";
import type { Cancel, Driver, Link, Pipe } from "./driver.ts";
import { ProtocolFault, quote } from "./fault.ts";
import { FirstSyncWatch } from "./first-sync.ts";
import { BatchJsonFraming } from "./frames/batch-json.ts";
import { BatchMsgpackFraming } from "./frames/batch-msgpack.ts";
import { ClassicJsonFraming } from "./frames/classic-json.ts";
import { ClassicMsgpackFraming } from "./frames/classic-msgpack.ts";
import { FrameReader } from "./frames/frame-reader.ts";
import { checkFeatures, type Opening, readAcceptance } from "./handshake.ts";
import { INTEGER, type Message, type Protocol, TEXT } from "./message.ts";
import { checkCodec, silenceHint } from "./mismatch.ts";
import { Reports } from "./reports.ts";

const FRAMINGS = {
  classic: { json: ClassicJsonFraming, msgpack: ClassicMsgpackFraming },
  batch: { json: BatchJsonFraming, msgpack: BatchMsgpackFraming },
};

const NOTHING: Buffer = Buffer.alloc(0);
/** How much of a child's first output is searched at a time for signs of the other codec. */
const SNIFFED_BYTES = 4096;
const SLOW_HANDSHAKE_MS = 10_000;

/** By interpreter, the end of a sentence that names the msgpack library. */
const MSGPACK_ADVICE = new Map([
  ["python3", ": run `pip install msgpack`"],
  ["ruby", ": run `gem install msgpack`, or `bundle add msgpack` if there is a Gemfile"],
  ["php", ": install the extension, as with `pecl install msgpack`"],
  ["node", ": install polybolt with its optional dependencies, which include the native part of msgpackr"],
]);

const toldOfMsgpack = new WeakSet<Component>();

export type WireEvents = Omit<TaskEvents, "ended">;

/** The conversation with one child: the handshake, and then the driver of the protocol that it chose. It does no I/O. */
export class Connection {
  readonly reports: Reports;
  /** Undefined until the child has answered the handshake. */
  protocol: Protocol | undefined;
  /** The name of the child's file in the pid folder. Behind a wrapper script it is not the pid that the host started. */
  reportedPid: number | undefined;
  readonly #component: Component;
  readonly #opening: Opening;
  readonly #pipe: Pipe;
  readonly #events: WireEvents;
  readonly #reader: FrameReader;
  readonly #cancelSlowNotice: Cancel;
  #codec: Codec;
  #driver: Driver | undefined;
  #firstSync: FirstSyncWatch | undefined;
  #lastCommand = "";
  #saidAlive = false;
  #strayIsOpen = false;
  /** The latest stray output, until a message has shown that both ends use the same codec. */
  #unproven: Buffer | undefined = NOTHING;

  constructor(component: Component, opening: Opening, pipe: Pipe, events: WireEvents) {
    this.#component = component;
    this.#opening = opening;
    this.#pipe = pipe;
    this.#events = events;
    this.#codec = opening.codec;
    this.reports = new Reports(pipe);
    this.#reader = new FrameReader(new FRAMINGS.classic[this.#codec](), {
      message: (message) => this.#receive(message),
      stray: (bytes) => this.#stray(bytes),
      emptyFrame: (bytes) =>
        this.reports.warnOnce("", `wrote \`end\` with no JSON object before it, which is ignored: ${quote(bytes)}`),
    });
    pipe.write(opening.frame);
    this.#cancelSlowNotice = pipe.after(SLOW_HANDSHAKE_MS, () =>
      pipe.log(
        "info",
        `has not answered the handshake yet. It may still be loading. If not, ${silenceHint(this.#codec)}`,
      ),
    );
  }

  /** Takes the child's output. Throws a `ProtocolFault` if it is bad. */
  push(chunk: Buffer): void {
    this.#saidAlive = false;
    this.#reader.push(chunk);
    if (!this.#unproven) return;
    const output = Buffer.concat([this.#unproven, this.#reader.pending.subarray(-SNIFFED_BYTES)]);
    checkCodec(output, this.#codec, this.protocol ?? "classic");
  }

  send(request: Request): void {
    this.#driver?.send(request);
  }

  /** Takes no more output, not even the rest of the current chunk. */
  stop(): void {
    this.#reader.stop();
  }

  /** Output that never became a frame: either half of one, or stray text with no end of line. */
  get leftover(): { readonly bytes: Buffer; readonly isHalfFrame: boolean } {
    const { pending } = this.#reader;
    const bytes = pending.subarray(skipSpace(pending, 0));
    const isHalfFrame = this.#codec === "json" ? looksCutOff(bytes) : bytes.length > 0;
    return { bytes, isHalfFrame };
  }

  #stray(bytes: Buffer): void {
    this.#strayIsOpen = true;
    this.#pipe.stray(bytes);
    this.#unproven &&= Buffer.concat([this.#unproven, bytes.subarray(-SNIFFED_BYTES)]).subarray(-SNIFFED_BYTES);
  }

  #receive(message: Message): void {
    this.#unproven = undefined;
    if (this.#strayIsOpen) this.#pipe.stray(NOTHING);
    this.#strayIsOpen = false;
    if (!this.#saidAlive) this.#events.alive();
    this.#saidAlive = true;
    if (this.#driver) this.#dispatch(this.#driver, message);
    else this.#greet(message);
  }

  #greet(message: Message): void {
    const command = message.optional("command", TEXT);
    if (command !== undefined) {
      // storm.js answers only after `initialize`, which may well log.
      if (this.reports.receive(command, message)) return;
      throw message.fault(`\`${command}\` before it answered the handshake with its pid`);
    }
    this.#cancelSlowNotice();
    this.reportedPid = message.optional("pid", INTEGER);
    const { offer, wanted, stored } = this.#opening;
    const accepted = readAcceptance(message, offer);
    if (accepted && wanted && accepted.codec !== wanted) {
      this.#pipe.log("warn", `speaks ${accepted.codec}, not ${wanted}; install its language's ${wanted} library`);
    }
    const component = this.#component;
    if (accepted?.codec === "json" && !wanted && !toldOfMsgpack.has(component)) {
      toldOfMsgpack.add(component);
      const howToInstall = MSGPACK_ADVICE.get(this.#pipe.interpreter ?? "") ?? "";
      this.#pipe.log("info", `speaks JSON, and is faster with its language's msgpack library${howToInstall}`);
    }
    checkFeatures(component, accepted);
    const codec = accepted?.codec ?? this.#codec;
    const link: Link = { component, codec, pipe: this.#pipe, events: this.#events, reports: this.reports, stored };
    if (!accepted?.features.includes("state") && hasAny(stored?.() ?? [])) {
      throw new ProtocolFault(
        "has state in the checkpoint, but its adapter or protocol cannot restore state; to start over, run with --fresh",
        { fatal: true },
      );
    }
    this.protocol = accepted ? "batch" : "classic";
    if (accepted) {
      this.#codec = codec;
      this.#unproven = NOTHING;
      this.#reader.framing = new FRAMINGS.batch[codec]();
      this.#driver = new BatchDriver(link, accepted);
    } else {
      this.#firstSync = new FirstSyncWatch(component, this.#pipe);
      this.#driver = component.role === "bolt" ? new ClassicBolt(link) : new ClassicSpout(link);
    }
  }

  #dispatch(driver: Driver, message: Message): void {
    const command = message.required("command", TEXT);
    const isOutcome = command === "ack" || command === "fail";
    if (isOutcome && this.#component.role === "spout") {
      throw message.fault(`\`${command}\`, which only a bolt may send`);
    }
    const followsError = this.#lastCommand === "error";
    // pystorm follows an `error` with a `sync` even when it is about to exit.
    const workedOn = command === "ack" || command === "emit" || (command === "sync" && !followsError);
    if (workedOn) this.reports.lastError = undefined;
    this.#lastCommand = command;
    if (this.#firstSync?.hear(command)) this.#firstSync = undefined;
    if (driver.receive(command, message, followsError) || this.reports.receive(command, message)) return;
    this.reports.warnOnce(command, `sent an unknown command, which is ignored: ${message.quoted()}`);
  }
}

function hasAny(items: Iterable<unknown>): boolean {
  return !items[Symbol.iterator]().next().done;
}

/** Whether some text holds the start of a JSON message, rather than just a printed object. */
function looksCutOff(text: Buffer): boolean {
  return text.includes('"command"') || text.includes('"pid"') || text.lastIndexOf('{"') > text.lastIndexOf("}");
}
