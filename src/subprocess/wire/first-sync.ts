import type { Component } from "../../model/topology.ts";
import type { Cancel, Pipe } from "./driver.ts";

const SYNC = '{"command":"sync"}';

const RULES = {
  spout: `a spout must end its answer to every command, such as \`activate\` and \`next\`, with ${SYNC}`,
  bolt: `a bolt must answer every tuple on the stream __heartbeat with ${SYNC}`,
};

/**
 * Watches a classic child between its handshake and its first `sync`. The child is ready only after that `sync`.
 * - A child that sends nothing may still be loading, and may use its whole `startup` time for that. When its `liveness`
 *   time has passed, the host only logs which message it is waiting for.
 * - A spout that has emitted has finished loading. It is killed if it then sends nothing for its `liveness` time.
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

  /** Must be called for each command that the child sends. Returns true at the first `sync`, which ends the watch. */
  onCommand(command: string): boolean {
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
