import type { LogLevel } from "../../../base/log.ts";
import type { TaskEvents } from "../../../model/task.ts";
import type { Message } from "../../../subprocess/wire/message.ts";

/** The pipe to Storm. */
export interface Pipe {
  send(message: object): void;
  /** Sends a message that has these `fields` and a `tuple`. The tuple's values are already encoded as JSON. */
  sendTuple(fields: object, values: Buffer[]): void;
  /** While `on`, nothing more is read from Storm, so Storm must keep the tuples that it has for this task. */
  pauseInput(on: boolean): void;
  log(level: LogLevel, message: string): void;
}

/** Translates between Storm's messages and the requests and events of a built-in spout or sink. */
export interface Translator {
  readonly events: Pick<TaskEvents, "emit" | "ack" | "fail" | "answered">;
  receive(message: Message): void;
}
