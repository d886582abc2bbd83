import { fstat, ftruncate, write } from "node:fs";
import type { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import { promisify } from "node:util";
import { isPipe } from "../../base/stat-of.ts";
import type { Entries } from "../../model/task.ts";
import { EndingError } from "../serial-task.ts";

/** A file, pipe or device to which a sink writes whole lines, without blocking the event loop. */
export interface Destination {
  readonly isTerminal?: boolean;
  /** Resolves once the operating system has accepted all the lines. */
  write(lines: Buffer): Promise<void>;
  /** Syncs the file to disk, and returns the state that a resumed run needs. Only a regular file has this method. */
  checkpoint?(): Promise<Entries>;
  /** Reads up to `size` bytes from the start of the file. Only a regular file has this method. */
  start?(size: number): Promise<Buffer>;
  /** Closes the destination. `isInOrder` is true for a normal end, and false if the sink was killed or has failed. */
  close(isInOrder: boolean): Promise<void>;
}

const STDOUT_FD = 1;
const BUSY_DEVICE_RETRY_MS = 10;

/** Writes to a file or a device. If the write fails part of the way, a file is truncated to its earlier size. */
export async function writeAll(fd: number, lines: Buffer): Promise<void> {
  let written = 0;
  while (written < lines.length) {
    try {
      written += (await promisify(write)(fd, lines, written)).bytesWritten;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EAGAIN") {
        await sleep(BUSY_DEVICE_RETRY_MS);
        continue;
      }
      const stats = await promisify(fstat)(fd);
      if (stats.isFile() && written > 0) await promisify(ftruncate)(fd, stats.size - written);
      throw error;
    }
  }
}

/** Writes to a pipe or a socket. */
export function streamWriter(stream: Writable): Destination["write"] {
  // Each write's callback gets its error. This listener exists because an unhandled error event would end the process.
  stream.on("error", () => {});
  return (lines) =>
    new Promise((resolve, reject) => stream.write(lines, (error) => (error ? reject(error) : resolve())));
}

let stdout: Destination | undefined;

/**
 * Returns the one destination that all `stdout` sinks share. It does one write at a time, so that their lines cannot
 * mix.
 */
export function standardOutput(): Destination {
  if (stdout) return stdout;
  // `process.stdout` is used only for a pipe, because it blocks the event loop when it writes to a file or a terminal.
  const writeNow: Destination["write"] = isPipe(STDOUT_FD)
    ? streamWriter(process.stdout)
    : (lines) => writeAll(STDOUT_FD, lines);
  let lastWrite = Promise.resolve();
  stdout = {
    isTerminal: isatty(STDOUT_FD),
    write(lines) {
      lastWrite = lastWrite.then(() => writeNow(lines)).catch(rethrowWriteError);
      return lastWrite;
    },
    async close() {},
  };
  return stdout;
}

function rethrowWriteError(error: NodeJS.ErrnoException): never {
  const isClosed = error.code === "EPIPE" || error.code === "ECONNRESET";
  throw isClosed ? new EndingError("output-closed", "found standard output closed") : error;
}
