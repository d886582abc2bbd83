import childProcess, { type StdioOptions } from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const STDIN = 0;
const STDOUT = 1;
const STDERR = 2;

const { writeSync } = fs;
let guarded = false;
let closing = false;

/**
 * Keeps all other input and output away from the protocol's pipes. Node cannot duplicate or move a file descriptor, so
 * this function redirects each JavaScript API that can reach stdin or stdout.
 */
export function guardStdio(): void {
  if (guarded) return;
  guarded = true;
  // Remove the variable, so that a child process that imports an adapter does not behave as if it were a task.
  delete process.env.POLYBOLT_TASK;

  const { stdout, stderr } = process;
  makeBlocking(stdout);
  makeBlocking(stderr);
  // Replace the stream's `write` as well as `process.stdout`, because the console and modules that were loaded earlier
  // may already refer to this stream.
  stdout.write = stderr.write.bind(stderr);
  Object.defineProperty(process, "stdout", { get: () => stderr });

  for (const name of ["write", "writeSync", "writev", "writevSync", "writeFileSync"]) {
    rewriteArguments(fs, name, ([target, ...rest]) => [target === STDOUT ? STDERR : target, ...rest]);
  }
  for (const name of ["spawnSync", "execSync", "execFileSync"]) {
    rewriteArguments(childProcess, name, (args) => args.map(withSafeStdio));
  }
  // All asynchronous functions that start a process, such as `exec` and `fork`, call this method.
  rewriteArguments(childProcess.ChildProcess.prototype, "spawn", (args) => args.map(withSafeStdio));
  syncBuiltinESMExports();
}

/**
 * Writes bytes to the host. The write is synchronous, so that no other output of this thread can end up in the middle
 * of a frame.
 */
export function writeToHost(bytes: Uint8Array): void {
  try {
    for (let written = 0; written < bytes.length; ) written += writeSync(STDOUT, bytes, written);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "EPIPE" && code !== "ECONNRESET") throw error;
    if (!closing) process.exit();
  }
}

/**
 * After this call, a broken pipe does not end the process. A log message would otherwise cut the `close` hook short.
 */
export function beginClosing(): void {
  closing = true;
}

/**
 * Makes a pipe blocking, which Node does not do by default. A blocking pipe slows down a writer that is too fast, and
 * loses no output at exit.
 */
function makeBlocking(stream: object): void {
  (stream as { _handle?: { setBlocking(on: boolean): void } })._handle?.setBlocking(true);
}

function rewriteArguments(owner: object, name: string, rewrite: (args: unknown[]) => unknown[]): void {
  const rewritten = new Proxy(Reflect.get(owner, name), {
    apply: (original, self, args) => Reflect.apply(original, self, rewrite(args)),
  });
  Reflect.set(owner, name, rewritten);
}

function withSafeStdio(argument: unknown): unknown {
  const stdio = (argument as { stdio?: StdioOptions } | null | undefined)?.stdio;
  const slots = stdio === "inherit" ? [STDIN, STDOUT, STDERR] : stdio;
  if (!Array.isArray(slots)) return argument;
  const safeSlots = slots.map((slot, index) => {
    const descriptor = slot === "inherit" ? index : ((slot as { fd?: number } | null)?.fd ?? slot);
    if (descriptor === STDIN) return "ignore";
    return descriptor === STDOUT ? STDERR : slot;
  });
  return { ...(argument as object), stdio: safeSlots };
}
