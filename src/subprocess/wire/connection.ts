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
import { checkFeatures, type Handshake, readAcceptance } from "./handshake.ts";
import { INTEGER, type Message, type Protocol, TEXT } from "./message.ts";
import { checkCodec, silenceHint } from "./mismatch.ts";
import { Reports } from "./reports.ts";

const FRAMINGS = {
  classic: { json: ClassicJsonFraming, msgpack: ClassicMsgpackFraming },
  batch: { json: BatchJsonFraming, msgpack: BatchMsgpackFraming },
};

const NOTHING: Buffer = Buffer.alloc(0);
/** The number of bytes of a child's early output that are searched at one time for a message in the wrong codec. */
const CODEC_CHECK_BYTES = 4096;
const SLOW_HANDSHAKE_MS = 10_000;

/** For each interpreter, how to install its msgpack library. The text is added to the end of a log message. */
const MSGPACK_ADVICE = new Map([
  ["python3", ": run `pip install msgpack`"],
  ["ruby", ": run `gem install msgpack`, or `bundle add msgpack` if there is a Gemfile"],
  ["php", ": install the extension, as with `pecl install msgpack`"],
  ["node", ": install polybolt with its optional dependencies, which include the native part of msgpackr"],
]);

const gotMsgpackAdvice = new WeakSet<Component>();

export type WireEvents = Omit<TaskEvents, "ended">;

/**
 * Speaks the protocol with one child process. It performs the handshake, and then passes messages to the driver of the
 * protocol that the child chose. It does no I/O itself.
 */
export class Connection {
  readonly reports: Reports;
  /** The protocol that the child chose. It is undefined until the child has answered the handshake. */
  protocol: Protocol | undefined;
  /**
   * The pid that the child reported, which is also the name of its file in the pid folder. If a wrapper script started
   * the child, this differs from the pid of the process that the host started.
   */
  reportedPid: number | undefined;
  readonly #component: Component;
  readonly #handshake: Handshake;
  readonly #pipe: Pipe;
  readonly #events: WireEvents;
  readonly #reader: FrameReader;
  readonly #cancelSlowNotice: Cancel;
  #codec: Codec;
  #driver: Driver | undefined;
  #firstSync: FirstSyncWatch | undefined;
  #lastCommand = "";
  #reportedAlive = false;
  #strayLineIsOpen = false;
  /**
   * The latest output of the child that was not a valid message. It is searched for a message in the wrong codec. It
   * becomes undefined once a valid message has shown that both sides use the same codec.
   */
  #outputForCodecCheck: Buffer | undefined = NOTHING;

  constructor(component: Component, handshake: Handshake, pipe: Pipe, events: WireEvents) {
    this.#component = component;
    this.#handshake = handshake;
    this.#pipe = pipe;
    this.#events = events;
    this.#codec = handshake.codec;
    this.reports = new Reports(pipe);
    this.#reader = new FrameReader(new FRAMINGS.classic[this.#codec](), {
      message: (message) => this.#receive(message),
      strayOutput: (bytes) => this.#logStrayOutput(bytes),
      emptyFrame: (bytes) =>
        this.reports.warnOnce("", `wrote \`end\` with no JSON object before it, which is ignored: ${quote(bytes)}`),
    });
    pipe.write(handshake.frame);
    this.#cancelSlowNotice = pipe.after(SLOW_HANDSHAKE_MS, () =>
      pipe.log(
        "info",
        `has not answered the handshake yet. It may still be loading. If not, ${silenceHint(this.#codec)}`,
      ),
    );
  }

  /** Processes a chunk of the child's stdout. Throws a `ProtocolFault` if the child has broken the protocol. */
  push(chunk: Buffer): void {
    this.#reportedAlive = false;
    this.#reader.push(chunk);
    if (!this.#outputForCodecCheck) return;
    const output = Buffer.concat([this.#outputForCodecCheck, this.#reader.pending.subarray(-CODEC_CHECK_BYTES)]);
    checkCodec(output, this.#codec, this.protocol ?? "classic");
  }

  send(request: Request): void {
    this.#driver?.send(request);
  }

  /** Ignores all further output of the child, including the rest of the chunk that is being processed. */
  stop(): void {
    this.#reader.stop();
  }

  /** The output that has not become a frame. It is either the start of a frame, or stray text without a line end. */
  get leftover(): { readonly bytes: Buffer; readonly isHalfFrame: boolean } {
    const { pending } = this.#reader;
    const bytes = pending.subarray(skipSpace(pending, 0));
    const isHalfFrame = this.#codec === "json" ? looksCutOff(bytes) : bytes.length > 0;
    return { bytes, isHalfFrame };
  }

  #logStrayOutput(bytes: Buffer): void {
    this.#strayLineIsOpen = true;
    this.#pipe.strayOutput(bytes);
    this.#outputForCodecCheck &&= Buffer.concat([
      this.#outputForCodecCheck,
      bytes.subarray(-CODEC_CHECK_BYTES),
    ]).subarray(-CODEC_CHECK_BYTES);
  }

  #receive(message: Message): void {
    this.#outputForCodecCheck = undefined;
    if (this.#strayLineIsOpen) this.#pipe.strayOutput(NOTHING);
    this.#strayLineIsOpen = false;
    if (!this.#reportedAlive) this.#events.alive();
    this.#reportedAlive = true;
    if (this.#driver) this.#dispatch(this.#driver, message);
    else this.#receiveHandshakeReply(message);
  }

  #receiveHandshakeReply(message: Message): void {
    const command = message.optional("command", TEXT);
    if (command !== undefined) {
      // Logs are allowed before the handshake reply, because storm.js runs `initialize` first, and that hook may log.
      if (this.reports.receive(command, message)) return;
      throw message.fault(`\`${command}\` before it answered the handshake with its pid`);
    }
    this.#cancelSlowNotice();
    this.reportedPid = message.optional("pid", INTEGER);
    const { offer, wanted, stored } = this.#handshake;
    const accepted = readAcceptance(message, offer);
    if (accepted && wanted && accepted.codec !== wanted) {
      this.#pipe.log("warn", `speaks ${accepted.codec}, not ${wanted}; install its language's ${wanted} library`);
    }
    const component = this.#component;
    if (accepted?.codec === "json" && !wanted && !gotMsgpackAdvice.has(component)) {
      gotMsgpackAdvice.add(component);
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
      this.#outputForCodecCheck = NOTHING;
      this.#reader.switchFraming(new FRAMINGS.batch[codec]());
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
    // A `sync` directly after an `error` does not show that the child has recovered, because pystorm sends one even
    // when it is about to exit.
    const hasRecovered = command === "ack" || command === "emit" || (command === "sync" && !followsError);
    if (hasRecovered) this.reports.forgetError();
    this.#lastCommand = command;
    if (this.#firstSync?.onCommand(command)) this.#firstSync = undefined;
    if (driver.receive(command, message, followsError) || this.reports.receive(command, message)) return;
    this.reports.warnOnce(command, `sent an unknown command, which is ignored: ${message.quoted()}`);
  }
}

function hasAny(items: Iterable<unknown>): boolean {
  return !items[Symbol.iterator]().next().done;
}

/** Whether the text seems to hold the start of a JSON message, and not just an object that the child printed. */
function looksCutOff(text: Buffer): boolean {
  return text.includes('"command"') || text.includes('"pid"') || text.lastIndexOf('{"') > text.lastIndexOf("}");
}
