import { writeClassic } from "./classic.ts";
import type { Cancel, Link } from "./driver.ts";
import { classicFrame, encodeWith } from "./encode.ts";

/** How long the host waits for the `sync` of a command that the spout may never answer. */
const SYNC_WAIT_MS = 500;
/** When both `activate` and `next` are unanswered and one `sync` arrives, the host waits this long for a second. */
const SECOND_SYNC_MS = 200;

export type SpoutCommand = "next" | "ack" | "fail" | "activate" | "deactivate";

/**
 * Runs a classic spout's turns. A turn is one command from the host and the `sync` that answers it.
 * storm.js sends no `sync` for a hook that the spout does not override. At first, that looks the same as a spout that
 * starts slowly. So if the first `activate` gets no answer in time, the host also sends a `next`:
 * - If two syncs arrive, the spout was only slow.
 * - If one arrives, the host assumes that the spout skips syncs. It then waits without a time limit only for `next`.
 */
export class SpoutTurns {
  readonly #link: Link;
  #onSync: (() => void) | undefined;
  #cancelWait: Cancel | undefined;
  #skipsSyncs = false;
  /**
   * True while the host assumes that the spout sends no `sync` for `activate`, although that `sync` may only have been
   * late. If it was late, the spout is one answer behind: each `sync` answers the command before the one that the host
   * is waiting on.
   */
  #mayBeShifted = false;
  /** For a spout that answers only some commands with a `sync`: whether it answers each command, once that is known. */
  readonly #answers = new Map<SpoutCommand, boolean>();

  constructor(link: Link) {
    this.#link = link;
  }

  /** Runs the first turn, which activates the spout. */
  start(done: () => void): void {
    this.#write("activate");
    this.#awaitSync(done, SYNC_WAIT_MS, () => {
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

  /**
   * Sends a command, and calls `done` when its turn is over, which is never before this method returns. `id` must be
   * encoded already.
   */
  take(command: SpoutCommand, id: Buffer | undefined, done: () => void): void {
    this.#write(command, id);
    if (command !== "next" && this.#skipsSyncs && !this.#answers.get(command)) this.#awaitOptionalSync(command, done);
    else if (command === "next" && this.#mayBeShifted) this.#awaitAndRealign(done);
    else this.#awaitSync(done);
  }

  sync(): void {
    const onSync = this.#onSync;
    this.#stopWaiting();
    if (onSync) onSync();
    else this.#onLateSync();
  }

  /**
   * Handles a `sync` that arrives after the host has stopped waiting for it. Such a `sync` shows that the spout was
   * only slow, so the host expects an answer to each command again.
   */
  #onLateSync(): void {
    if (this.#mayBeShifted) this.#skipsSyncs = false;
    this.#mayBeShifted = false;
    for (const command of this.#answers.keys()) this.#answers.set(command, true);
  }

  #awaitOptionalSync(command: SpoutCommand, done: () => void): void {
    const learn = (answers: boolean) => () => {
      this.#answers.set(command, answers);
      done();
    };
    this.#awaitSync(learn(true), this.#answers.has(command) ? 0 : SYNC_WAIT_MS, learn(false));
  }

  /**
   * Waits for a `sync`, and then waits long enough for the spout to answer one more command, before it calls `done`. If
   * the spout is one answer behind, its second `sync` arrives in that time, and commands and answers match again. The
   * host does this only once for a spout.
   */
  #awaitAndRealign(done: () => void): void {
    const started = performance.now();
    this.#awaitSync(() => {
      const turnMs = performance.now() - started + SECOND_SYNC_MS;
      const caughtUp = () => {
        this.#onLateSync();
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
