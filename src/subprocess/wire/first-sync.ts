import type { Component } from "../../model/topology.ts";
import type { Cancel, Pipe } from "./driver.ts";

const SYNC = '{"command":"sync"}';

const RULES = {
  spout: `a spout must end its answer to every command, such as \`activate\` and \`next\`, with ${SYNC}`,
  bolt: `a bolt must answer every tuple on the stream __heartbeat with ${SYNC}`,
};

/**
 * Watches a classic child from its handshake to its first `sync`, which is what makes it ready.
 *
 * A child that is silent may be loading, for which it has its whole `startup` time, so after its `liveness` it is only
 * told what it owes. A spout that has emitted is at work, so it fails if it then falls silent for its `liveness`.
 */
export class FirstSyncWatch {
  readonly #component: Component;
  readonly #pipe: Pipe;
  readonly #liveness: string;
  readonly #cancelNotice: Cancel;
  #cancelKill: Cancel | undefined;

  constructor(component: Component, pipe: Pipe) {
    this.#component = component;
    this.#pipe = pipe;
    this.#liveness = `${component.livenessMs / 1000}s`;
    this.#cancelNotice = pipe.after(component.livenessMs, () => {
      const fact = `answered the handshake ${this.#liveness} ago, but has sent no \`sync\``;
      pipe.log("info", `${fact}. It may still be loading. If not, ${RULES[component.role]}`);
    });
  }

  /** Takes each of the child's commands. Returns true when there is nothing left to watch. */
  hear(command: string): boolean {
    const { role, livenessMs } = this.#component;
    const isAtWork = role === "spout" && (command === "emit" || this.#cancelKill !== undefined);
    this.#cancelKill?.();
    if (command === "sync") {
      this.#cancelNotice();
      return true;
    }
    if (isAtWork) {
      this.#cancelKill = this.#pipe.after(livenessMs, () => {
        const fact = `emitted, and then sent no \`sync\` within its liveness of ${this.#liveness}`;
        this.#pipe.kill(`${fact}: ${RULES.spout}. If it is only slow, raise "liveness"`);
      });
    }
    return false;
  }
}
