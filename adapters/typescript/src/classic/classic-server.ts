import { BoltDriver } from "../bolt-driver.ts";
import { prepareBolt } from "../bolt-setup.ts";
import type { Connection } from "../driver.ts";
import type { BoltHooks, ComponentWithRole, SpoutHooks } from "../hooks.ts";
import type { Channel } from "../io/channel.ts";
import type { Route, SpoutOutbox } from "../outbox.ts";
import { SpoutDriver } from "../spout-driver.ts";
import { Input, Rows } from "../tuple.ts";
import { InputBatch } from "../tuple-batch.ts";
import { readEscapes } from "../values/escapes.ts";
import type { Value } from "../values/value.ts";
import { ClassicOutbox, classicFrames } from "./classic-outbox.ts";
import { parseExact, stringifyExact } from "./exact-json.ts";

const MAX_TRIES = 3;

interface BoltRequest {
  id: string;
  comp: string;
  stream: string;
  task: number;
  tuple: Value[];
}

interface SpoutRequest {
  command: string;
  id: string;
}

/** Describes a spout's tuple that is in flight. */
interface Pending {
  readonly route: Route;
  readonly tuple: readonly unknown[];
  readonly ownId: unknown;
  readonly tries: number;
}

export function serveClassic(subject: ComponentWithRole, connection: Connection, channel: Channel): Promise<void> {
  const takeFrame = classicFrames();
  channel.decodeWith((bytes) => {
    const frame = takeFrame(bytes);
    return frame === undefined ? undefined : parseExact(frame);
  });
  return subject.role === "bolt"
    ? serveBolt(subject.component, connection, channel)
    : new ClassicSpout(subject.component, connection).serve(channel);
}

/** Exits if `prepare` failed. The classic protocol has no other way to tell the host that a component cannot start. */
function exitUnlessPrepared(driver: BoltDriver | SpoutDriver, error: string | undefined): void {
  if (error === undefined) return;
  console.error(error);
  driver.reportError(error);
  process.exit(1);
}

async function serveBolt(bolt: BoltHooks, connection: Connection, channel: Channel): Promise<void> {
  const outbox = new ClassicOutbox();
  const driver = new BoltDriver(bolt, connection, outbox);
  process.once("exit", () => outbox.flush());
  exitUnlessPrepared(driver, await prepareBolt(bolt, driver));
  if (bolt.finish) driver.log("finish() will not run: the classic protocol has no end of input.", "warn");
  outbox.flush();

  async function processTuple(request: BoltRequest): Promise<void> {
    const { id, tuple } = request;
    const rows = new Rows(connection.context, request, tuple, 1);
    for (const [column, value] of tuple.entries()) {
      try {
        tuple[column] = readEscapes(value);
      } catch (error) {
        const field = rows.fields[column] ?? column;
        return outbox.fail([id], `Field "${field}" from "${rows.component}" holds ${(error as Error).message}.`);
      }
    }
    await (bolt.processMany ? driver.processMany(new InputBatch(id, rows, 1)) : driver.process(new Input(id, rows, 0)));
  }

  await channel.serve(async (request: BoltRequest) => {
    if (request.task === -1 && request.stream === "__heartbeat") {
      outbox.send({ command: "sync" });
    } else if (request.comp === "__system" && request.stream === "__tick") {
      const error = await driver.runHook(() => bolt.processTick?.(Number(request.tuple[0])), request.id);
      if (error !== undefined) driver.reportError(error);
      outbox.ack(request.id);
    } else {
      await processTuple(request);
    }
    outbox.flush();
  });
}

/**
 * Serves a spout under the classic protocol. A classic host never replays tuples, so this class replays them unless the
 * spout does that itself.
 */
class ClassicSpout implements SpoutOutbox {
  readonly #spout: SpoutHooks;
  readonly #outbox = new ClassicOutbox();
  readonly #driver: SpoutDriver;
  readonly #pending = new Map<string, Pending>();
  #lastId = 0;

  constructor(spout: SpoutHooks, connection: Connection) {
    this.#spout = spout;
    this.#driver = new SpoutDriver(spout, connection, this.#outbox, this);
  }

  async serve(channel: Channel): Promise<void> {
    process.once("exit", () => this.#outbox.flush());
    this.#outbox.betweenTurns = true;
    exitUnlessPrepared(this.#driver, await this.#driver.prepare());
    await channel.serve(async (request: SpoutRequest) => {
      this.#outbox.betweenTurns = false;
      const error = await this.#perform(request);
      if (error !== undefined) this.#driver.reportError(error);
      this.#outbox.send({ command: "sync" });
      this.#outbox.betweenTurns = true;
    });
  }

  emit(route: Route, values: readonly unknown[], ownId: unknown, tracked: boolean): void {
    const tuple = values.slice(0, route.width);
    if (tracked) this.#emitTracked({ route, tuple, ownId, tries: 1 });
    else this.#outbox.emit(route, tuple, {});
  }

  /**
   * Answers the host's `next` request as soon as the spout starts to wait, because a classic host's liveness timeout
   * cannot be paused. The wait goes on in the background.
   */
  setWaiting(waiting: boolean): void {
    if (waiting) this.#driver.releaseTurn();
  }

  async #perform({ command, id }: SpoutRequest): Promise<string | undefined> {
    if (command === "next") return this.#driver.turn(1);
    if (command === "activate" || command === "deactivate") return this.#driver.runHook(() => this.#spout[command]?.());
    if (command === "ack" || command === "fail") return this.#settle(command, id);
    return undefined;
  }

  async #settle(outcome: "ack" | "fail", id: string): Promise<string | undefined> {
    const pending = this.#pending.get(id);
    if (pending === undefined) return undefined;
    this.#pending.delete(id);
    const { route, ownId, tries } = pending;
    if (ownId !== undefined && this.#spout[outcome]) return this.#driver.tell(outcome, [ownId]);
    if (outcome === "ack") return undefined;
    if (tries === (this.#spout.conf["polybolt.attempts"] ?? MAX_TRIES)) {
      const values = stringifyExact(pending.tuple);
      return `Gave up on a tuple of stream "${route.stream}" that failed ${tries} times: ${values}`;
    }
    this.#emitTracked({ ...pending, route: { ...route, needTaskIds: false }, tries: tries + 1 });
    return undefined;
  }

  #emitTracked(pending: Pending): void {
    const id = String(++this.#lastId);
    this.#pending.set(id, pending);
    this.#outbox.emit(pending.route, pending.tuple, { id });
  }
}
