import { createHook, executionAsyncResource } from "node:async_hooks";

const CALL = Symbol("call");

interface Tagged {
  [CALL]?: object;
}

/**
 * Tells which call of a hook started the code that is running now, even after an `await` or in a callback.
 * AsyncLocalStorage would slow down every call. This tracker has a cost only when a call starts asynchronous work.
 */
export const callTracker = {
  /** The driver sets this to the current call while the synchronous part of that call runs. */
  onStack: undefined as object | undefined,

  enable(): void {
    tagging.enable();
  },

  current(): object | undefined {
    return this.onStack ?? (executionAsyncResource() as Tagged)[CALL];
  },
};

const tagging = createHook({
  init: (_id, _type, _trigger, resource: Tagged) => {
    resource[CALL] = callTracker.current();
  },
});
