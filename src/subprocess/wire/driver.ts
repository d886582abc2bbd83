import type { LogLevel } from "../../base/log.ts";
import type { Request, TaskEvents } from "../../model/task.ts";
import type { Component } from "../../model/topology.ts";
import type { Codec } from "../../values/rows.ts";
import type { Pieces } from "./encode.ts";
import type { Opening } from "./handshake.ts";
import type { Message } from "./message.ts";
import type { Reports } from "./reports.ts";

/** Turns the engine's requests into one protocol's messages, and the child's messages into events. */
export interface Driver {
  send(request: Request): void;
  /** Returns false for a command that it does not know. Throws a `ProtocolFault` for a bad message. */
  receive(command: string, message: Message, followsError: boolean): boolean;
}

export type Cancel = () => void;

/** The wire's view of a child process. */
export interface Pipe {
  /** The usual name of the program that was started, such as `python3` or `ruby`. */
  readonly interpreter?: string;
  write(pieces: Pieces): void;
  log(level: LogLevel, message: string): void;
  /** Takes a metric whose value is a number. Without it, metrics go to the log. */
  readonly metric?: ((name: string, value: number) => void) | undefined;
  /** Output that is no part of the protocol. An empty buffer says that a line, if one is open, ends here. */
  stray(bytes: Buffer): void;
  /** Ends the child by force. The cause reads on from the task's name. */
  kill(cause: string): void;
  /** Runs `action` after `ms`, once all that the child wrote by then has been read, unless the task is ending by force. */
  after(ms: number, action: () => void): Cancel;
}

/** What a driver works with. */
export interface Link {
  readonly component: Component;
  readonly codec: Codec;
  readonly pipe: Pipe;
  readonly events: Omit<TaskEvents, "alive" | "ended">;
  readonly reports: Reports;
  readonly stored: Opening["stored"];
}
