import type { Bolt } from "./bolt.ts";
import { type BoltRunner, needsSavedState } from "./bolt-runner.ts";
import { WindowBolt } from "./window-bolt.ts";

/** What the bolt needs time for, going by its hooks. */
export function timeFeature(bolt: Bolt<unknown>): "windows" | "timers" | undefined {
  if (bolt instanceof WindowBolt) return "windows";
  return bolt.onTimer || bolt.eventTime ? "timers" : undefined;
}

/** Runs `prepare`, then refuses a bolt that cannot work as it is. Returns the error. */
export async function prepareBolt(bolt: Bolt<unknown>, runner: BoltRunner): Promise<string | undefined> {
  const error = (await runner.prepare()) ?? refusal(bolt, runner) ?? savedStateRefusal(bolt, runner);
  if (error !== undefined) return error;
  return runner.runHook(() => {
    const feature = timeFeature(bolt);
    if (feature === "windows" || bolt.eventTime) runner.useTimerService(feature ?? "timers").start();
  });
}

/** Refuses a bolt whose new code would silently drop the timers or windows that its old code saved. */
function savedStateRefusal(bolt: Bolt<unknown>, { store, context: { componentid } }: BoltRunner): string | undefined {
  const startOver = "or run with --fresh to start over.";
  if (store.hasEntries("W") && !(bolt instanceof WindowBolt)) {
    return `The saved state has open windows, but "${componentid}" is not a WindowBolt. Change the bolt back, ${startOver}`;
  }
  if (store.hasEntries("T") && !bolt.onTimer) {
    const advice = `Define it, even if it does nothing, ${startOver}`;
    return `The saved state has timers, but "${componentid}" does not define onTimer. ${advice}`;
  }
  return undefined;
}

function refusal(bolt: Bolt<unknown>, { session, context: { componentid } }: BoltRunner): string | undefined {
  const feature = timeFeature(bolt);
  if (feature && !session.stateIsSaved) return needsSavedState(componentid, feature);
  if (!bolt.process && !bolt.processMany) return `"${componentid}" must define process(tuple) or processMany(batch).`;
  if (bolt.process && bolt.processMany) {
    return `"${componentid}" has both process and processMany (process_many). Define only one of them.`;
  }
  if (bolt.processMany && session.concurrency > 1) {
    return `"${componentid}" cannot have both concurrency and processMany (process_many). Remove one of them.`;
  }
  return undefined;
}
