import { type BoltDriver, needsSavedState } from "./bolt-driver.ts";
import { type BoltHooks, hasWindows } from "./hooks.ts";

/** Tells from a bolt's class and hooks whether it uses windows, timers or neither. */
export function timeFeature(bolt: BoltHooks): "windows" | "timers" | undefined {
  if (hasWindows(bolt)) return "windows";
  return bolt.onTimer || bolt.eventTime ? "timers" : undefined;
}

/** Runs `prepare`, then checks that the bolt can run with its hooks and settings. Returns the error, if any. */
export async function prepareBolt(bolt: BoltHooks, driver: BoltDriver): Promise<string | undefined> {
  const error = (await driver.prepare()) ?? refusal(bolt, driver) ?? savedStateRefusal(bolt, driver);
  if (error !== undefined) return error;
  return driver.runHook(() => {
    const feature = timeFeature(bolt);
    if (feature === "windows" || bolt.eventTime) driver.useTimerService(feature ?? "timers").start();
  });
}

/** Refuses a bolt whose new code would silently drop the timers or windows that its old code saved. */
function savedStateRefusal(bolt: BoltHooks, { store, context: { componentid } }: BoltDriver): string | undefined {
  const startOver = "or run with --fresh to start over.";
  if (store.hasEntries("W") && !hasWindows(bolt)) {
    return `The saved state has open windows, but "${componentid}" is not a WindowBolt. Change the bolt back, ${startOver}`;
  }
  if (store.hasEntries("S") && hasWindows(bolt) && !bolt.merge) {
    return `The saved state has slices of sliding windows, but "${componentid}" does not define merge. Define it again, ${startOver}`;
  }
  if (store.hasEntries("T") && !bolt.onTimer) {
    const advice = `Define it, even if it does nothing, ${startOver}`;
    return `The saved state has timers, but "${componentid}" does not define onTimer. ${advice}`;
  }
  return undefined;
}

function refusal(bolt: BoltHooks, { connection, context: { componentid } }: BoltDriver): string | undefined {
  const feature = timeFeature(bolt);
  if (feature && !connection.stateIsSaved) return needsSavedState(componentid, feature);
  if (!bolt.process && !bolt.processMany) return `"${componentid}" must define process(tuple) or processMany(batch).`;
  if (bolt.process && bolt.processMany) {
    return `"${componentid}" has both process and processMany (process_many). Define only one of them.`;
  }
  if (bolt.processMany && connection.concurrency > 1) {
    return `"${componentid}" cannot have both concurrency and processMany (process_many). Remove one of them.`;
  }
  return undefined;
}
