import type { Role } from "../../../subprocess/inspect/checks/message.ts";
import { Monitor, type Violation } from "../../../subprocess/inspect/checks/monitor.ts";
import {
  ConversationReader,
  type Serializer,
  type Side,
  showFrame,
} from "../../../subprocess/inspect/decode/conversation-reader.ts";
import type { Frame, Framing } from "../../../subprocess/inspect/decode/frames.ts";
import type { ValueMap } from "../../../subprocess/inspect/decode/value.ts";
import { ruleNamed } from "../../../subprocess/inspect/rules.ts";
import { Child, type Command, type Exit } from "../../../subprocess/process/child.ts";
import type { Reaper } from "../../../subprocess/process/reaper.ts";
import { Failure } from "./failure.ts";

const TRANSCRIPT_LINES = 40;
const STDERR_BYTES = 8192;
const ARROWS = { host: "→", child: "←" };

export interface SessionOptions {
  readonly command: Command;
  readonly reaper: Reaper;
  readonly role: Role;
  readonly serializer: Serializer;
  /** Receives each well-formed message of the child, until the child breaks a mandatory (MUST) rule. */
  readonly onMessage: (message: ValueMap) => void;
}

/**
 * One child process under test. Every frame to and from it is checked against the protocol, and kept for the
 * transcript.
 */
export class Session {
  readonly child: Child;
  /** The first recommended (SHOULD) rule that the child broke. */
  warning: Failure | undefined;
  exit: Exit | undefined;
  /** Whether a wait for this child has run out of time. */
  timedOut = false;
  readonly #reader: ConversationReader;
  readonly #gone: Promise<void>;
  #lines: string[] = [];
  #droppedLines = 0;
  #stderr = Buffer.alloc(0);
  #brokenMust: Failure | undefined;
  #wake = (): void => {};

  constructor({ command, reaper, role, serializer, onMessage }: SessionOptions) {
    const monitor = new Monitor(role);
    this.#reader = new ConversationReader(serializer, (from, frame) => {
      if (this.#brokenMust !== undefined) return;
      this.#record(from, frame);
      const violation = monitor.check(from, frame);
      // Some cases send what a real host never would, so only the child is judged.
      if (from === "host") return;
      if (violation !== undefined) this.#note(violation);
      if (this.#brokenMust === undefined && frame.kind === "message") onMessage(frame.value as ValueMap);
    });
    let markGone: () => void;
    this.#gone = new Promise((resolve) => {
      markGone = resolve;
    });
    this.child = new Child(command, reaper, undefined, {
      stdout: (chunk) => {
        this.#reader.push("child", chunk);
        this.#wake();
      },
      stderr: (chunk) => {
        this.#stderr = Buffer.concat([this.#stderr, chunk]).subarray(-STDERR_BYTES);
        this.#wake();
      },
      stdoutClosed: () => {},
      gone: (exit) => {
        this.exit = exit;
        this.#wake();
        markGone();
      },
    });
  }

  get framing(): Framing {
    return this.#reader.framing;
  }

  /** The last few kilobytes of the child's stderr. */
  get stderr(): string {
    return this.#stderr.toString();
  }

  write(bytes: Buffer): void {
    this.#reader.push("host", bytes);
    this.child.write([bytes]);
  }

  /** Clears the transcript and stderr, and leaves the reason as the transcript's first line. */
  clearRecord(reason: string): void {
    this.#lines = [`(${reason})`];
    this.#droppedLines = 0;
    this.#stderr = Buffer.alloc(0);
  }

  /** Copies the transcript and the broken rules from `earlier`, the session whose process this one replaces. */
  continueFrom(earlier: Session): void {
    this.#lines = [...earlier.#lines];
    this.#droppedLines = earlier.#droppedLines;
    this.warning = earlier.warning;
    this.#brokenMust = earlier.#brokenMust;
    this.remark("SIGKILL, and a new process");
  }

  /** Adds a line to the transcript for an action that sends no frame, such as a signal. */
  remark(text: string): void {
    this.#addLine(`→ (${text})`);
  }

  /**
   * Waits up to `ms` for `condition`. Returns undefined once it holds, or else the reason why the wait ended. Throws if
   * the child breaks a mandatory (MUST) rule. The time limit starts again whenever the result of `progress` changes.
   */
  async until(condition: () => boolean, ms: number, progress = () => 0): Promise<string | undefined> {
    let late = false;
    let mark: number | undefined;
    let cancel = (): void => {};
    try {
      for (;;) {
        if (this.#brokenMust !== undefined) throw this.#brokenMust;
        if (condition()) return undefined;
        if (this.exit !== undefined) return describeExit(this.exit);
        if (mark !== progress()) {
          mark = progress();
          late = false;
          cancel();
          cancel = this.child.after(ms, () => {
            late = true;
            this.#wake();
          });
        }
        if (late) {
          this.timedOut = true;
          return `nothing more came within ${(ms / 1000).toFixed(1)} s`;
        }
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
      }
    } finally {
      cancel();
    }
  }

  async stop(): Promise<void> {
    this.child.signalGroup("SIGKILL");
    await this.#gone;
  }

  transcript(): string[] {
    const rest = this.#brokenMust === undefined ? this.#reader.unfinished("child") : undefined;
    return [
      ...(this.#droppedLines > 0 ? [`(${this.#droppedLines} earlier frames)`] : []),
      ...this.#lines,
      ...(rest === undefined ? [] : [`${ARROWS.child} ${showFrame(rest)}`]),
    ];
  }

  #note({ rule, problem }: Violation): void {
    const failure = new Failure("messages that keep this rule", problem, rule);
    if (ruleNamed(rule).strength === "MUST") this.#brokenMust = failure;
    else this.warning ??= failure;
  }

  #record(from: Side, frame: Frame): void {
    this.#addLine(`${ARROWS[from]} ${showFrame(frame)}`);
  }

  #addLine(line: string): void {
    if (this.#lines.push(line) <= TRANSCRIPT_LINES) return;
    this.#lines.shift();
    this.#droppedLines++;
  }
}

export function describeExit(exit: Exit): string {
  if ("spawnError" in exit) return `it could not be started: ${exit.spawnError}`;
  return exit.signal === null ? `it exited with status ${exit.code}` : `it was ended by ${exit.signal}`;
}
