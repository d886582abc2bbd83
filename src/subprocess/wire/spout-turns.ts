import { writeClassic } from "./classic.ts";
import type { Cancel, Link } from "./driver.ts";
import { classicFrame, encodeWith } from "./encode.ts";

/** How long a command that may never be answered is given. */
const PATIENCE_MS = 500;
/** How soon the second of two overdue syncs is expected. */
const SECOND_SYNC_MS = 200;

export type SpoutCommand = "next" | "ack" | "fail" | "activate" | "deactivate";

/**
 * A classic spout's turns: one command, then its `sync`.
 *
 * storm.js never answers a hook that the component does not override, and at first that looks just like a slow start. So
 * an unanswered first `activate` is followed by a `next`. If two syncs come the child was slow; if one does it is taken
 * to skip syncs, and only its `next` is waited for without limit.
 */
export class SpoutTurns {
  readonly #link: Link;
  #onSync: (() => void) | undefined;
  #cancelWait: Cancel | undefined;
  #skipsSyncs = false;
  /** The second sync may only have been slow as well, which would put every later turn off by one. */
  #mayBeShifted = false;
  /** Whether a child that skips syncs answers each command, once that is known. */
  readonly #answers = new Map<SpoutCommand, boolean>();

  constructor(link: Link) {
    this.#link = link;
  }

  /** The first turn, which activates the spout. */
  start(done: () => void): void {
    this.#write("activate");
    this.#awaitSync(done, PATIENCE_MS, () => {
      this.#write("next");
      this.#awaitSync(() =>
        this.#awaitSync(done, SECOND_SYNC_MS, () => {
          this.#skipsSyncs = true;
          this.#mayBeShifted = true;
          done();
        }),
      );
    });
  }

  /** `id` is encoded already. `done` is never called from inside this method. */
  take(command: SpoutCommand, id: Buffer | undefined, done: () => void): void {
    this.#write(command, id);
    if (command !== "next" && this.#skipsSyncs && !this.#answers.get(command)) this.#awaitLeniently(command, done);
    else if (command === "next" && this.#mayBeShifted) this.#awaitAndRealign(done);
    else this.#awaitSync(done);
  }

  sync(): void {
    const onSync = this.#onSync;
    this.#stopWaiting();
    if (onSync) onSync();
    else this.#trust();
  }

  /** A sync that was given up on has come after all. */
  #trust(): void {
    if (this.#mayBeShifted) this.#skipsSyncs = false;
    this.#mayBeShifted = false;
    for (const command of this.#answers.keys()) this.#answers.set(command, true);
  }

  #awaitLeniently(command: SpoutCommand, done: () => void): void {
    const learn = (answers: boolean) => () => {
      this.#answers.set(command, answers);
      done();
    };
    this.#awaitSync(learn(true), this.#answers.has(command) ? 0 : PATIENCE_MS, learn(false));
  }

  /** Leaves room, once, for a whole further turn. A child that is one behind uses it to catch up. */
  #awaitAndRealign(done: () => void): void {
    const started = performance.now();
    this.#awaitSync(() => {
      const turnMs = performance.now() - started + SECOND_SYNC_MS;
      const caughtUp = () => {
        this.#trust();
        done();
      };
      this.#awaitSync(caughtUp, Math.min(turnMs * 2, this.#link.component.livenessMs / 2), () => {
        this.#mayBeShifted = false;
        done();
      });
    });
  }

  #awaitSync(onSync: () => void, limitMs = 0, giveUp?: () => void): void {
    this.#onSync = onSync;
    if (!giveUp) return;
    this.#cancelWait = this.#link.pipe.after(limitMs, () => {
      this.#stopWaiting();
      giveUp();
    });
  }

  #stopWaiting(): void {
    this.#cancelWait?.();
    this.#cancelWait = undefined;
    this.#onSync = undefined;
  }

  #write(command: SpoutCommand, id?: Buffer): void {
    const { codec, pipe } = this.#link;
    if (id) pipe.write(classicFrame(codec, encodeWith(codec, { command }, "id", [id])));
    else writeClassic(this.#link, { command, id: "" });
  }
}
