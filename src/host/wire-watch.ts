import { accessSync, constants, mkdirSync } from "node:fs";
import { causeOf } from "../base/cause-of.ts";
import type { Log } from "../base/log.ts";
import { UserError } from "../base/user-error.ts";
import type { TaskIdentity } from "../model/task-start.ts";
import type { Program } from "../model/topology.ts";
import type { WireObserver } from "../subprocess/wire/observer.ts";

export interface WatchOptions {
  /** Check every message against the protocol, and fail the run on the first that breaks a mandatory (MUST) rule. */
  readonly strict?: boolean;
  /** The folder in which to record the messages between the host and each task. */
  readonly transcript?: string;
}

/**
 * Returns a function that creates the observer of a program's task. That function returns undefined when neither option
 * is set. The checker and the recorder are loaded only if they are used.
 */
export async function wireWatcher(
  { strict, transcript }: WatchOptions,
  log: Log,
  fail: (message: string) => void,
): Promise<(identity: TaskIdentity) => WireObserver | undefined> {
  const checker = strict ? await import("../subprocess/inspect/strict.ts") : undefined;
  const recorder = transcript === undefined ? undefined : await import("../subprocess/inspect/transcript.ts");
  if (transcript !== undefined) prepareFolder(transcript);
  const record = (label: string, serializer: Program["serializer"]) => {
    const onStop = (message: string) => log("warn", label, message);
    try {
      return recorder?.transcriptObserver({ dir: transcript as string, label, serializer, onStop });
    } catch (error) {
      fail((error as Error).message);
      return undefined;
    }
  };
  return ({ component, label }) => {
    const { serializer } = component.source as Program;
    const observers = [
      record(label, serializer),
      checker?.strictObserver({
        role: component.role,
        serializer,
        onViolation(message, strength) {
          if (strength === "MUST") fail(`${label} broke the protocol: ${message}`);
          else log("warn", label, message);
        },
      }),
    ].filter((observer) => observer !== undefined);
    if (observers.length === 0) return undefined;
    return {
      toChild(bytes) {
        for (const observer of observers) observer.toChild(bytes);
      },
      fromChild(bytes) {
        for (const observer of observers) observer.fromChild(bytes);
      },
      ended() {
        for (const observer of observers) observer.ended();
      },
    };
  };
}

function prepareFolder(dir: string): void {
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    accessSync(dir, constants.W_OK);
  } catch (error) {
    throw new UserError(`cannot write a transcript in ${dir}: ${causeOf(error)}. Choose another folder.`);
  }
}
