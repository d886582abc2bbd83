import { setImmediate } from "node:timers/promises";

// It is no error when the reader of stdout closes the pipe early, as `| head` does. Later output is dropped, and the
// command still finishes its work and returns its own exit code. Only a command that just prints should end early.

const CLOSED_PIPE_CODES = ["EPIPE", "ECONNRESET"];

/** The first failure to write to stdout that was not a closed pipe, such as a full disk. */
let stdoutFailure: Error | undefined;

/** Keeps a failed write from ending the process with a stack trace. Call it before any command runs. */
export function catchWriteErrors(): void {
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (!CLOSED_PIPE_CODES.includes(error.code ?? "")) stdoutFailure ??= error;
  });
  // There is nowhere to report that stderr has failed, so a run goes on without its log.
  process.stderr.on("error", () => {});
}

/**
 * Prints part of a long output, and waits until it is written. Resolves to false if the write failed, for example
 * because the reader has closed the pipe.
 */
export function printPart(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

/** Exits once all output is written. A command that succeeded, but whose output was lost, exits 1. */
export async function flushAndExit(exitCode: number): Promise<never> {
  await flush(process.stdout);
  // A stream reports a failed write in a later turn of the event loop.
  await setImmediate();
  if (stdoutFailure) console.error(`error: cannot write to stdout: ${stdoutFailure.message}`);
  await flush(process.stderr);
  process.exit(stdoutFailure ? exitCode || 1 : exitCode);
}

async function flush(stream: NodeJS.WriteStream): Promise<void> {
  if (stream.writableLength > 0) await new Promise((done) => stream.write("", done));
}
