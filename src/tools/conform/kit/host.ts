import { setTimeout as sleep } from "node:timers/promises";
import { type Message, plainMessage, wantsTaskIds } from "../../../subprocess/inspect/checks/message.ts";
import type { Serializer } from "../../../subprocess/inspect/decode/conversation-reader.ts";
import { type Escaping, escapeValue } from "../../../subprocess/inspect/decode/escapes.ts";
import { writeFrame } from "../../../subprocess/inspect/decode/frames.ts";
import { fromPlain, mapOf, show, type Value, type ValueMap } from "../../../subprocess/inspect/decode/value.ts";
import type { Command } from "../../../subprocess/process/child.ts";
import type { Reaper } from "../../../subprocess/process/reaper.ts";
import type { Case } from "./cases.ts";
import { batchEvents, classicEvents, classicId, type Event } from "./events.ts";
import { ofKind } from "./expectation.ts";
import { Failure } from "./failure.ts";
import { conf, context, type MockTopology, type Source, tickSeconds } from "./handshake-context.ts";
import { SavedState } from "./saved-state.ts";
import { Session } from "./session.ts";

/** The program under test, and the settings with which `polybolt conform` runs it. */
export interface Subject {
  readonly command: Command;
  readonly reaper: Reaper;
  readonly pidDir: string;
  readonly serializer: Serializer;
  readonly topology: MockTopology;
  /** How long to wait for a message that the child has to send. */
  readonly timeoutMs: () => number;
  /** Returns how long to wait for a message while the child is starting, given the ordinary timeout. */
  readonly startTimeoutMs: (timeoutMs: number) => number;
  /** The tuples to send to an ordinary component. Undefined if the program is an adapter's test program (a testee). */
  readonly samples?: readonly Value[][];
}

/** Events beyond this number are not recorded, so that a child which sends without end cannot fill the memory. */
const MAX_EVENTS = 500_000;
const DEFAULT_TASK_IDS = [3];

/** Acts as the host towards one child. It hides which protocol is spoken, so that one case serves every level. */
export class Host {
  session: Session;
  readonly saved = new SavedState();
  /** The `timer_in` of the child's latest sync: the seconds until its next timer is due. */
  timerIn: number | undefined;
  /** Everything that the child has done in this case. */
  events: Event[] = [];
  reply: Message | undefined;
  /** How many inputs have been sent. On the classic protocol, a tick is an input too. */
  inputs = 0;
  settled = 0;
  readonly #subject: Subject;
  #case: Case;
  #requests = 0;
  #answers = 0;
  #heartbeats = 0;
  #starting = true;

  constructor(subject: Subject, theCase: Case) {
    this.#subject = subject;
    this.#case = theCase;
    this.session = this.#launch();
  }

  get protocol(): "classic" | "batch" {
    return this.reply?.polybolt === undefined ? "classic" : "batch";
  }

  /**
   * Whether the child is a classic bolt, which is the only kind of child that does not answer each request with a sync.
   */
  get isClassicBolt(): boolean {
    return this.protocol === "classic" && this.#case.role === "bolt";
  }

  get answeredAll(): boolean {
    return this.#answers >= this.#requests;
  }

  /** Whether the child is running and has no unfinished work, so that it can serve another case. */
  get isReusable(): boolean {
    return this.session.exit === undefined && this.answeredAll && this.settled === this.inputs;
  }

  moveOnTo(theCase: Case): void {
    this.#case = theCase;
    this.events = [];
    this.session.clearRecord("this process has passed earlier cases; --filter runs a case in a new one");
  }

  async shakeHands(codecs = this.#case.level.codecs): Promise<void> {
    const { level, role, handshake } = this.#case;
    const offer = codecs && { versions: [1], codecs, role, ...(level.features && { features: level.features }) };
    const message = mapOf({
      conf: conf(this.#case.conf),
      pidDir: this.#subject.pidDir,
      context: context(this.#subject.topology, role),
      polybolt: offer ? fromPlain({ ...offer, ...handshake?.offer }) : undefined,
    });
    this.session.write(this.#frame(message));
    await this.require("a reply to the handshake", () => this.reply !== undefined, this.#ruleForFailedStart("C9"));
  }

  /** Kills the child, and starts another from the state that it saved. */
  async restart(codecs?: readonly string[]): Promise<void> {
    await this.#relaunch(codecs);
    await this.prepare();
  }

  /**
   * Kills the child, and starts another from the saved state, with a different `testee` or `conf`. The new child may
   * refuse `prepare`, so the answer to `prepare` is left for the case to check.
   */
  async restartChanged(change: Partial<Pick<Case, "testee" | "conf">>): Promise<void> {
    this.#case = { ...this.#case, ...change };
    await this.#relaunch();
    await this.request("prepare");
  }

  async #relaunch(codecs?: readonly string[]): Promise<void> {
    const killed = this.session;
    await killed.stop();
    this.session = this.#launch();
    this.session.continueFrom(killed);
    this.reply = undefined;
    this.#starting = true;
    this.#answers = this.#requests;
    await this.shakeHands(codecs);
    for (const entries of this.saved.inParts()) await this.request("restore", { entries });
  }

  async prepare(): Promise<void> {
    if (this.protocol === "classic") return;
    const from = this.events.length;
    await this.request("prepare");
    await this.require("a sync in answer to prepare", () => this.answeredAll, this.#ruleForFailedStart("B1"));
    const error = ofKind("syncs", this.events.slice(from))
      .find((sync) => sync.has("error"))
      ?.get("error");
    if (error !== undefined) throw new Failure("a start with no error", show(error));
    this.events = this.events.filter(([kind], at) => at < from || kind !== "syncs");
  }

  async sendTuples(source: Source, rows: readonly Value[][], maxTime?: Value): Promise<void> {
    const first = this.inputs + 1;
    const escaped = rows.map((row) => this.#escape(row));
    this.inputs += rows.length;
    if (this.protocol === "classic") {
      await this.#send(escaped.map((tuple, i) => mapOf({ id: classicId(first + i), ...source, tuple })));
    } else {
      await this.request("tuples", {
        id: BigInt(first),
        ...source,
        count: BigInt(rows.length),
        ...(maxTime !== undefined && { max_time: maxTime }),
        values: escaped.flat(),
      });
    }
  }

  async sendTick(): Promise<void> {
    const seconds = tickSeconds(this.#case.conf);
    if (this.protocol === "batch") await this.request("tick", { seconds: seconds ?? 0.25 });
    else await this.#send([systemInput(classicId(++this.inputs), "__system", "__tick", [seconds ?? 1n])]);
  }

  /** Sends a request in the form that the child's protocol has for it. `keys` apply only to the batch protocol. */
  async request(command: string, keys: Record<string, Value> = {}): Promise<void> {
    if (this.isClassicBolt) {
      this.#requests++;
      await this.#send([systemInput(String(++this.#heartbeats), null, "__heartbeat", [])]);
    } else if (this.protocol === "classic") {
      await this.#turn(command, "");
    } else {
      this.#requests++;
      await this.#send([mapOf({ command, ...keys })]);
    }
  }

  /** Tells a spout the outcome of the tuples that it emitted with these ids. */
  async report(outcome: string, ids: readonly Value[]): Promise<void> {
    if (this.protocol === "batch") await this.request(outcome, { ids: rangesOf(ids as bigint[]) });
    else for (const id of ids) await this.#turn(outcome, id);
  }

  sendHalfAFrame(): void {
    const keys = this.protocol === "batch" ? { command: "heartbeat" } : { command: "next", id: "" };
    const frame = this.#frame(this.isClassicBolt ? systemInput("0", null, "__heartbeat", []) : mapOf(keys));
    this.session.write(frame.subarray(0, frame.length >> 1));
    this.session.remark("half a frame");
  }

  /** Waits for the condition. Returns undefined once it holds, or else the reason why the wait ended. */
  until(condition: () => boolean): Promise<string | undefined> {
    const timeoutMs = this.#subject.timeoutMs() * this.#case.slow;
    const ms = this.#starting ? this.#subject.startTimeoutMs(timeoutMs) : timeoutMs;
    return this.session.until(condition, ms, () => this.settled + Math.min(this.#answers, this.#requests));
  }

  async require(expected: string, condition: () => boolean, rule?: string): Promise<void> {
    const reason = await this.until(condition);
    if (reason !== undefined) throw new Failure(expected, reason, rule);
  }

  #launch(): Session {
    const { command, reaper, serializer, samples, topology } = this.#subject;
    const { testee, env, role } = this.#case;
    const argv = samples === undefined ? [...command.argv, testee] : command.argv;
    return new Session({
      command: { argv, cwd: command.cwd, env: { ...command.env, POLYBOLT_TASK: topology.component, ...env } },
      reaper,
      role,
      serializer,
      onMessage: (message) => this.#heard(message),
    });
  }

  /**
   * Returns the protocol rule to report when the child fails to start, which is normally `rule`. In a case that tests
   * the handshake it returns undefined, so that the case's own rule is reported.
   */
  #ruleForFailedStart(rule: string): string | undefined {
    return this.#case.handshake === undefined ? rule : undefined;
  }

  async #turn(command: string, id: Value): Promise<void> {
    this.#requests++;
    await this.#send([mapOf({ command, id })]);
    await this.require(`a sync in answer to ${command}`, () => this.answeredAll, "C30");
  }

  async #send(messages: readonly ValueMap[]): Promise<void> {
    const bytes = Buffer.concat(messages.map((message) => this.#frame(message)));
    if (this.#case.delivery !== "bytewise") return this.session.write(bytes);
    for (const byte of bytes) {
      this.session.write(Buffer.of(byte));
      await sleep(1);
    }
  }

  #frame(message: Value): Buffer {
    const { delivery } = this.#case;
    const padded = delivery === "extra-keys" && message instanceof Map ? withExtraKey(message) : message;
    return writeFrame(this.session.framing, padded, delivery === "unusual");
  }

  #escape(row: Value[]): Value[] {
    const wanted = new Set<Escaping>(this.reply?.polybolt?.escape);
    if (this.session.framing.endsWith("json")) wanted.add("bytes").add("non-finite");
    if (this.#case.delivery === "bare") wanted.delete("non-finite");
    if (this.#case.delivery === "escaped") wanted.add("all");
    if (this.session.framing !== "classic-json") wanted.add("huge");
    return escapeValue(row, wanted) as Value[];
  }

  #heard(exact: ValueMap): void {
    const message = plainMessage(exact);
    if (this.reply === undefined) {
      this.reply = message;
      this.events.push(["reply", replyFields(message)]);
      return;
    }
    const { command } = message;
    const eventsOf = this.protocol === "classic" ? classicEvents : batchEvents;
    const events = eventsOf(message, exact, this.#case.role === "bolt");
    for (const event of events) if (this.events.length < MAX_EVENTS) this.events.push(event);
    if (command === "ack" || command === "fail") this.settled += events.length;
    if (command === "sync" && !this.answeredAll) this.#answers++;
    if (command === "sync") this.timerIn = message.timer_in;
    if (command === "state" && message.entries !== undefined) this.saved.take(message.entries, message.more);
    if (command !== "log") this.#starting = false;
    if (command === "emit" && wantsTaskIds(this.protocol, message)) this.#sendTaskIds(message);
    // An ordinary spout may wait on its source for ever, so the wait is interrupted with SIGTERM, as a real host does.
    if (command === "waiting" && this.#subject.samples !== undefined) this.session.child.signalLeader("SIGTERM");
  }

  #sendTaskIds({ tuple, values }: Message): void {
    const [first] = tuple ?? values ?? [];
    const scripted = Object.entries(this.#case.taskIds).find(([value]) => value === first);
    const tasks = fromPlain(scripted?.[1] ?? DEFAULT_TASK_IDS);
    this.session.write(this.#frame(this.protocol === "classic" ? tasks : mapOf({ command: "task_ids", tasks })));
  }
}

function systemInput(id: string, comp: string | null, stream: string, tuple: Value[]): ValueMap {
  return mapOf({ id, comp, stream, task: -1n, tuple });
}

function replyFields({ polybolt }: Message): ValueMap {
  const { codec, role, hooks = [], features = [] } = polybolt ?? {};
  return mapOf({ codec, role, hooks: hooks.toSorted(), features: features.toSorted() });
}

function rangesOf(ids: readonly bigint[]): bigint[] {
  const ranges: bigint[] = [];
  for (const id of ids) {
    const last = ranges.length - 1;
    if (last > 0 && ranges[last - 1] + ranges[last] === id) ranges[last]++;
    else ranges.push(id, 1n);
  }
  return ranges;
}

function withExtraKey(message: ValueMap): ValueMap {
  return new Map<Value, Value>([["x-future", [fromPlain({ command: "exit" })]], ...[...message].reverse()]);
}
