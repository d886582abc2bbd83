import { constants, openSync } from "node:fs";
import { open } from "node:fs/promises";
import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import { causeOf } from "../../base/cause-of.ts";
import { statOf } from "../../base/stat-of.ts";
import type { Builtin, BuiltinContext, OptionProblem } from "../builtin.ts";
import { COMPRESSED_EXTENSION } from "./compression.ts";
import { type Destination, standardOutput, streamWriter, writeAll } from "./destination.ts";
import { checkDelimiter, formatOption } from "./format-options.ts";
import { openOutputFile } from "./output-file.ts";
import { WRITE_OPTIONS } from "./write-options.ts";
import { WritingSink } from "./writing-sink.ts";

const FIFO_RETRY_MS = 50;
const WRITE_WITHOUT_BLOCKING = constants.O_WRONLY | constants.O_NONBLOCK;

export const fileSink: Builtin = {
  name: "file",
  role: "bolt",
  description: "Writes each tuple to a file as a line.",
  guarantee:
    "The file holds each result once across every crash and resume, with or without `state`, if the spouts can resume " +
    "from a position. Otherwise a crash may repeat results. It never replaces a file that the topology did not write.",
  options: {
    path: { type: "path", description: "The file to write.", required: true },
    format: formatOption("By default `csv` for .csv and .tsv, and otherwise `jsonl`."),
    append: { type: "boolean", description: "Add to the end of the file instead of replacing it.", default: false },
    ...WRITE_OPTIONS,
  },
  fields: [],
  maxParallelism: 1,
  prints: ({ path }) => path === "/dev/stdout",
  check: (options) => [...checkOutput(options.path as string), ...checkDelimiter(options)],
  start(context, events) {
    const path = context.options.path as string;
    return new WritingSink(events, context.options, path, (isCancelled) => openDestination(path, context, isCancelled));
  },
};

function checkOutput(path: string): OptionProblem[] {
  const extension = COMPRESSED_EXTENSION.exec(path)?.[0];
  if (extension) return [{ option: "path", message: `this sink does not compress; leave out ${extension}` }];
  try {
    const isFolder = statOf(path)?.isDirectory();
    return isFolder ? [{ option: "path", message: `${path} is a folder; name a file in it` }] : [];
  } catch (error) {
    return [{ option: "path", message: `cannot write to ${path}: ${causeOf(error)}` }];
  }
}

async function openDestination(
  path: string,
  context: BuiltinContext,
  isCancelled: () => boolean,
): Promise<Destination | undefined> {
  if (path === "/dev/stdout") return standardOutput();
  const stats = statOf(path);
  if (!stats || stats.isFile()) return openOutputFile(path, context);
  if (stats.isFIFO()) return openFifo(path, context, isCancelled);
  const device = await open(path, WRITE_WITHOUT_BLOCKING);
  return { isTerminal: isatty(device.fd), write: (lines) => writeAll(device.fd, lines), close: () => device.close() };
}

/**
 * Opens a FIFO for writing, and retries until it has a reader. Returns undefined if `isCancelled` becomes true first. A
 * blocking `open` would also wait, but it could not be cancelled.
 */
async function openFifo(
  path: string,
  context: BuiltinContext,
  isCancelled: () => boolean,
): Promise<Destination | undefined> {
  for (let tries = 0; !isCancelled(); tries++) {
    try {
      const socket = new Socket({ fd: openSync(path, WRITE_WITHOUT_BLOCKING), readable: false });
      return { write: streamWriter(socket), close: async () => void socket.destroy() };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENXIO") throw error;
      if (tries === 0) context.log("info", context.label, `waiting for something to read ${path}`);
      await sleep(FIFO_RETRY_MS);
    }
  }
  return undefined;
}
