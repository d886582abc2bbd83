import type { LogLevel } from "../../base/log.ts";
import type { Request, TaskEvents } from "../../model/task.ts";
import type { Component } from "../../model/topology.ts";
import type { Codec } from "../../values/rows.ts";
import type { Pieces } from "./encode.ts";
import type { Handshake } from "./handshake.ts";
import type { Message } from "./message.ts";
import type { Reports } from "./reports.ts";

/** Turns the engine's requests into one protocol's messages, and the child's messages into events. */
export interface Driver {
  send(request: Request): void;
  /**
   * Handles a message from the child. Returns false if the driver does not know the command, and throws a
   * `ProtocolFault` if the message is invalid.
   */
  receive(command: string, message: Message, followsError: boolean): boolean;
}

export type Cancel = () => void;

/** The operations on a child process that the protocol code needs. That code does no I/O of its own. */
export interface Pipe {
  /** The usual name of the program that was started, such as `python3` or `ruby`. */
  readonly interpreter?: string;
  write(pieces: Pieces): void;
  log(level: LogLevel, message: string): void;
  /** Records a metric whose value is a number. If this function is absent, metrics are written to the log. */
  readonly metric?: ((name: string, value: number) => void) | undefined;
  /**
   * Logs stray output, which is text on the child's stdout that is not part of the protocol, such as a `print`. An
   * empty buffer ends the current line, if one has begun.
   */
  strayOutput(bytes: Buffer): void;
  /** Kills the child. `cause` completes a sentence that starts with the task's name, as in "closed its stdout". */
  kill(cause: string): void;
  /**
   * Runs `action` after `ms` milliseconds, once the host has read all that the child wrote until then. The action does
   * not run if the task has been killed.
   */
  after(ms: number, action: () => void): Cancel;
}

/** Everything that a driver needs in order to talk to its child and to the engine. */
export interface Link {
  readonly component: Component;
  readonly codec: Codec;
  readonly pipe: Pipe;
  readonly events: Omit<TaskEvents, "alive" | "ended">;
  readonly reports: Reports;
  readonly stored: Handshake["stored"];
}
