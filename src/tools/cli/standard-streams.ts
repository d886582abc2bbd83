import { setImmediate } from "node:timers/promises";

// A reader that has left, as `| head` does, is no fault. What a command prints after that is dropped, and the command
// still finishes its work and gives its own exit code. Only a command that does nothing but print should end early.

const READER_LEFT = ["EPIPE", "ECONNRESET"];

/** The first failure to write to stdout that was not a reader leaving, such as a full disk. */
let stdoutFailure: Error | undefined;

/** Keeps a failed write from ending the process with a stack trace. Call it before any command runs. */
export function catchWriteErrors(): void {
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (!READER_LEFT.includes(error.code ?? "")) stdoutFailure ??= error;
  });
  // There is nowhere to report that stderr has failed, so a run goes on without its log.
  process.stderr.on("error", () => {});
}

/** Prints part of a long output at the reader's pace. Gives false when there is no point in printing more. */
export function printPart(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

/** Exits once all output is written. A command that succeeded, but whose output was lost, exits 1. */
export async function flushAndExit(exitCode: number): Promise<never> {
  await flush(process.stdout);
  // A stream reports a failed write a moment later.
  await setImmediate();
  if (stdoutFailure) console.error(`error: cannot write to stdout: ${stdoutFailure.message}`);
  await flush(process.stderr);
  process.exit(stdoutFailure ? exitCode || 1 : exitCode);
}

async function flush(stream: NodeJS.WriteStream): Promise<void> {
  if (stream.writableLength > 0) await new Promise((done) => stream.write("", done));
}
