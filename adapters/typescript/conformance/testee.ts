// The program that `polybolt conform` tests this adapter through. See protocol/testee.md.
import { spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { type Batch, Bolt, type Key, type LogLevel, Spout, type Tuple, type Value } from "polybolt/adapter";
import { build, describe } from "./descriptions.ts";
import { NoMergeWindowBolt, TesteeWindowBolt, TimerWindowBolt } from "./window-bolt.ts";

type Step = [name: string, ...args: never[]];
type Actions = Record<string, (...args: never[]) => unknown>;

const LOG_LEVELS: LogLevel[] = ["trace", "debug", "info", "warn", "error"];

function commonActions(self: Bolt | Spout): Actions {
  return {
    emit: (stream: string, values: Value[]) => self.emit(values, { stream }),
    "emit-named": (stream: string, named: Record<string, Value>) => self.emit(named, { stream }),
    direct: (stream: string, values: Value[], directTask: number) => self.emit(values, { stream, directTask }),
    "task-ids": async (value: Value) => self.emit([await self.emitForTaskIds([value])]),
    describe: (value: Value) => self.emit([describe(value)]),
    build: (description: Value) => self.emit([build(description)]),
    conf: (key: string) => self.emit([self.conf[key] as Value]),
    whoami: () => self.emit([[self.context.componentid, self.context.taskid]]),
    log: (level: number, text: string) => self.log(text, LOG_LEVELS[level]),
    metric: (name: string, value: Value) => self.metric(name, value),
    raise: (text: string) => {
      throw new Error(text);
    },
    exit: (status: number) => process.exit(status),
    print: (text: string) => process.stdout.write(text),
    stderr: (text: string) => process.stderr.write(text),
    shell: (text: string) => spawnSync("sh", ["-c", text], { stdio: "inherit" }),
    sleep: (milliseconds: number) => sleep(milliseconds),
    count: (count: number) => {
      for (let i = 0; i < count; i++) self.emit([i]);
    },
    mutate: () => {
      const list = ["before"];
      self.emit([list]);
      list[0] = "after";
    },
    foreign: () => self.emit([new Date()]),
    state: () => self.state.set("key", 1),
    set: (key: Key, value: Value) => self.state.set(key, value),
    delete: (key: Key) => self.state.delete(key),
    get: (key: Key) => self.emit([self.state.get(key) ?? null]),
    append: (key: Key, value: Value) => self.state.get(key).push(value),
    "count-day": (day: string) => {
      const key = ["day", new Date(day)];
      self.state.set(key, (self.state.get(key) ?? 0) + 1);
    },
    days: () => self.emit([[...self.state].map(([[, day], count]) => [day.toISOString().slice(0, 10), count]).sort()]),
    size: () => self.emit([self.state.size]),
  };
}

async function perform(steps: unknown, actions: Actions): Promise<void> {
  for (const [name, ...args] of (steps ?? []) as Step[]) {
    if (!Object.hasOwn(actions, name)) throw new Error(`unknown step ${name}`);
    await actions[name](...args);
  }
}

abstract class StepBolt extends Bolt {
  readonly #held: Tuple[] = [];

  override processTick = () => this.hook("tick");
  override close = () => this.hook("close");
  override onTimer? = (key: Key, time: number) => this.emit([["timer", key, time]]);

  override prepare(): Promise<void> {
    // The adapter refuses a bolt with `onTimer` if the host saves no state, so remove the hook in that case.
    if (!this.stateIsSaved) this.onTimer = undefined;
    return this.hook("prepare");
  }

  protected runSteps(tuple: Tuple): Promise<void> {
    return perform(tuple.values[0], {
      ...this.#actions(),
      input: () => this.emit([[tuple.component, tuple.stream, tuple.task, tuple.values.slice(1)]]),
      ack: () => this.ack(tuple),
      fail: () => this.fail(tuple),
      hold: () => this.#held.push(tuple),
    });
  }

  protected hook(name: string): Promise<void> {
    return perform(this.conf[`testee.${name}`], this.#actions());
  }

  #actions(): Actions {
    return {
      ...commonActions(this),
      untracked: (value: Value) => this.emit([value], { anchors: [] }),
      "emit-held": (value: Value) => this.emit([value], { anchors: this.#held }),
      timer: (key: Key, at: number) => this.setTimer(key, { at }),
      "timer-after": (key: Key, after: number) => this.setTimer(key, { after }),
      cancel: (key: Key) => this.cancelTimer(key),
      "ack-held": () => {
        for (const tuple of this.#held.splice(0)) this.ack(tuple);
      },
      "fail-held": () => {
        for (const tuple of this.#held.splice(0)) this.fail(tuple);
      },
    };
  }
}

class TesteeBolt extends StepBolt {
  override process = (tuple: Tuple) => this.runSteps(tuple);
}

class EventBolt extends TesteeBolt {
  override eventTime = (tuple: Tuple) => tuple.values[1] as number;
}

class ManyBolt extends StepBolt {
  override async processMany(batch: Batch): Promise<void> {
    this.emit([batch.length]);
    for (const tuple of batch) await this.runSteps(tuple);
    const field = this.conf["testee.column"] as string | undefined;
    if (field !== undefined) this.emitColumns([batch.column(field)]);
  }
}

class EventManyBolt extends ManyBolt {
  override eventTime = (tuple: Tuple) => tuple.values[1] as number;
}

class ManualBolt extends TesteeBolt {
  override autoAck = false;
  override flush = () => this.hook("flush");
  override finish = () => this.hook("finish");
}

class TesteeSpout extends Spout<Value> {
  #calls = 0;
  readonly #actions: Actions = {
    ...commonActions(this),
    untracked: (value: Value) => this.emit([value], { tracked: false }),
    "emit-id": (id: Value, value: Value) => this.emit([value], { id }),
    done: () => this.done(),
    wait: (milliseconds: number) => this.waiting((signal) => sleep(milliseconds, undefined, { signal })),
  };

  override prepare = () => this.hook("prepare");
  override activate = () => this.hook("activate");
  override deactivate = () => this.hook("deactivate");
  override close = () => this.hook("close");

  nextTuple(): Promise<void> {
    return perform((this.conf["testee.next"] as unknown[] | undefined)?.[this.#calls++], this.#actions);
  }

  protected hook(name: string): Promise<void> {
    return perform(this.conf[`testee.${name}`], this.#actions);
  }
}

class ReliableSpout extends TesteeSpout {
  override ack = (id: Value) => this.#report("ack", id);
  override fail = (id: Value) => this.#report("fail", id);

  #report(outcome: string, id: Value): Promise<void> {
    this.emit([[outcome, id]], { tracked: false });
    return this.hook(outcome);
  }
}

const testees = {
  bolt: TesteeBolt,
  "manual-bolt": ManualBolt,
  "event-bolt": EventBolt,
  "many-bolt": ManyBolt,
  "event-many-bolt": EventManyBolt,
  "no-merge-window-bolt": NoMergeWindowBolt,
  "window-bolt": TesteeWindowBolt,
  "timer-window-bolt": TimerWindowBolt,
  spout: TesteeSpout,
  "reliable-spout": ReliableSpout,
};
const mode = process.argv.at(-1) as keyof typeof testees | "declare";
if (mode === "declare")
  console.log(JSON.stringify({ levels: ["classic", "batch", "msgpack", "state", "event-time"], lacks: [] }));
else new testees[mode]().run();
