import { pathToFileURL } from "node:url";
import { inspect } from "node:util";

/** The URLs of the adapter's files start with this text, unless the adapter was bundled into the user's script. */
const OWN_FILES = new URL("./adapter", import.meta.url).href;
const hasOwnFiles = import.meta.url !== pathToFileURL(process.argv[1] ?? "").href;

/** Formats a thrown value with its causes and stack. The frames of the adapter and of Node's internals are left out. */
export function traceback(thrown: unknown): string {
  const lines = inspect(thrown).split("\n");
  return lines
    .map((line) => (isHiddenFrame(line) ? line.replace(/^.*?( \{|,)?$/, "$1") : `\n${line}`))
    .join("")
    .trim()
    .toWellFormed();
}

function isHiddenFrame(line: string): boolean {
  return /^\s+at /.test(line) && (line.includes("node:internal") || (hasOwnFiles && line.includes(OWN_FILES)));
}

/** Runs a hook, and returns its traceback if it throws. */
export async function attempt(hook: () => unknown): Promise<string | undefined> {
  try {
    await hook();
    return undefined;
  } catch (error) {
    return traceback(error);
  }
}

export function isThenable(result: unknown): result is PromiseLike<unknown> {
  return typeof (result as PromiseLike<unknown> | null | undefined)?.then === "function";
}
