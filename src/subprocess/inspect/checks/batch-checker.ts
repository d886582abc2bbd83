import {
  checkCommand,
  checkSchema,
  checkWidth,
  HeldInputs,
  MAX_REMEMBERED_IDS,
  type ProtocolChecker,
  RuleError,
} from "./checker.ts";
import { EventTimeChecker } from "./event-time-checker.ts";
import { type Acceptance, idsIn, type Message, type Role } from "./message.ts";
import { StateChecker } from "./state-checker.ts";

const COMMON = ["sync", "emit", "log", "error", "metrics", "state"];
const STATE_REQUESTS = ["restore", "checkpoint", "timers", "watermark"];
const CHILD_COMMANDS = { bolt: [...COMMON, "ack", "fail", "progress"], spout: [...COMMON, "waiting"] };
const HOST_COMMANDS = {
  bolt: ["prepare", "heartbeat", "task_ids", "tuples", "tick", "flush", "finish"],
  spout: ["prepare", "heartbeat", "task_ids", "activate", "deactivate", "next", "ack", "fail"],
};

export class BatchChecker implements ProtocolChecker {
  readonly #role: Role;
  readonly #outputs: Record<string, string[]> | undefined;
  readonly #hooks: readonly string[];
  readonly #held = new HeldInputs<number>();
  readonly #spoutIds = new Set<number>();
  readonly #state: StateChecker | undefined;
  readonly #eventTime: EventTimeChecker | undefined;
  /** The requests that the child has not yet answered with a sync, oldest first. Their tuples' values are not kept. */
  readonly #unanswered: Message[] = [];
  #prepared = false;
  #active = false;
  #hasHadTimers = false;

  constructor(
    { role, hooks, features }: Pick<Acceptance, "role" | "hooks" | "features">,
    outputs: Record<string, string[]> | undefined,
  ) {
    this.#role = role;
    this.#outputs = outputs;
    this.#hooks = hooks;
    this.#state = features.includes("state") ? new StateChecker(role) : undefined;
    this.#eventTime = this.#state && features.includes("event-time") ? new EventTimeChecker() : undefined;
  }

  checkHostMessage(message: Message): void {
    if (message.command !== "task_ids") this.#unanswered.push({ ...message, values: undefined });
    const command = checkCommand("B3", this.#role, [...HOST_COMMANDS[this.#role], ...STATE_REQUESTS], message);
    checkSchema("B3", "batch-host", command, message);
    if (command === "tuples") this.#held.add(idsIn([message.id as number, message.count ?? 0]));
    if (command === "activate" || command === "deactivate") this.#active = command === "activate";
    if (command === "prepare") this.#prepared = true;

    if (STATE_REQUESTS.includes(command)) {
      if (this.#state === undefined) throw new RuleError("S2", "the child did not list state");
      if (this.#role === "spout" && (command !== "restore" || this.#prepared))
        throw new RuleError("S2", "it is a spout");
    }
    if (this.#eventTime === undefined && ("max_time" in message || "reset" in message))
      throw new RuleError("E19", "the child did not list event-time");
    if (!this.#prepared && command !== "task_ids" && command !== "restore")
      throw new RuleError("B9", "it comes before prepare");
    if (command === "next" && !this.#active) throw new RuleError("B9", "the spout is not active");
    const firesTimers = command === "finish" && this.#hasHadTimers;
    if ((command === "flush" || command === "finish") && !this.#hooks.includes(command) && !firesTimers) {
      throw new RuleError("N7", "the child did not list that hook");
    }
  }

  checkHostList(): void {
    throw new RuleError("B3", "it is no map");
  }

  checkChildMessage(message: Message): void {
    const command = checkCommand("B14", this.#role, CHILD_COMMANDS[this.#role], message);
    checkSchema("B14", "batch-child", command, message);
    const request = this.#unanswered.at(0);
    if (command === "sync") {
      if (this.#unanswered.length === 0) throw new RuleError("B1", "every request already has its answer");
      this.#unanswered.shift();
      this.#hasHadTimers ||= "timer_in" in message;
    } else if (command === "state" && this.#state === undefined) {
      throw new RuleError("B14", "the state level is not in force");
    } else if (command === "emit") {
      this.#checkEmit(message);
    } else if (command === "ack" || command === "fail") {
      this.#held.settle(checkedIds(message.ids ?? []));
    }
    this.#state?.checkChildMessage(message, request?.command);
    this.#eventTime?.checkChildMessage(message, request ?? {});
  }

  #checkEmit(emit: Message): void {
    const { count = 0, values = [] } = emit;
    checkWidth(this.#outputs, emit.stream, count, values);
    if (count > MAX_REMEMBERED_IDS && values.length < count)
      throw new RuleError("C13", "it has fewer values than tuples");
    if (emit.need_task_ids && (count !== 1 || emit.task !== undefined)) {
      throw new RuleError("B30", count === 1 ? "it is direct" : `it holds ${count} tuples`);
    }
    if (this.#role === "bolt") this.#checkAnchors(emit, count);
    else if (emit.id !== undefined) this.#checkFresh(emit.id as number, count);
  }

  #checkAnchors(emit: Message, count: number): void {
    const anchors = (emit.anchors ?? []) as (number | number[] | null)[];
    const { counts = anchors.map(() => 1) } = emit;
    if (counts.length !== anchors.length) {
      throw new RuleError("B18", `it has ${anchors.length} anchors but ${counts.length} counts`);
    }
    const covered = counts.reduce((sum, run) => sum + run, 0);
    if (covered !== count) throw new RuleError("B18", `its anchors cover ${covered} of ${count} tuples`);
    for (const anchor of anchors) this.#held.anchor(typeof anchor === "number" ? [anchor] : checkedIds(anchor ?? []));
  }

  #checkFresh(first: number, count: number): void {
    for (const id of idsIn([first, count])) {
      if (this.#spoutIds.has(id)) throw new RuleError("B24", `the id ${id} was used before`);
      if (this.#spoutIds.size === MAX_REMEMBERED_IDS) this.#spoutIds.clear();
      this.#spoutIds.add(id);
    }
  }
}

function checkedIds(ranges: readonly number[]): Iterable<number> {
  if (ranges.length % 2 === 1) throw new RuleError("B14", `the id ranges [${ranges}] are not pairs`);
  return idsIn(ranges);
}
