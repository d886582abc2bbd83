import { isUtf8 } from "node:buffer";
import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../base/user-error.ts";
import type { WireObserver } from "../wire/observer.ts";
import { ConversationReader, type Serializer, type Side, showFrame } from "./decode/conversation-reader.ts";
import type { Frame } from "./decode/frames.ts";

const FORMAT_VERSION = 1;
const MAX_FILE_BYTES = 256 * 1024 * 1024;
const SHOWN_CHARACTERS = 2000;

export interface TranscriptOptions {
  readonly dir: string;
  /** The task's name. Its files are `LABEL.1.ndjson`, `LABEL.2.ndjson` and so on, one for each process. */
  readonly label: string;
  readonly serializer?: Serializer;
  readonly maxBytes?: number;
  /** Called if the recording stops early, at its size limit or on a write error. The run goes on. */
  readonly onStop?: (message: string) => void;
}

/**
 * Records everything that one child sends and receives, one frame on each line. The lines are written synchronously, so
 * that none is lost if the host exits.
 */
export function transcriptObserver(options: TranscriptOptions): WireObserver {
  const { dir, label, serializer, maxBytes = MAX_FILE_BYTES, onStop = process.emitWarning } = options;
  const { path, descriptor } = createFile(dir, label);
  const started = performance.now();
  let open = true;
  let size = 0;

  const close = (): void => {
    if (open) closeSync(descriptor);
    open = false;
  };
  const stop = (reason: string): void => {
    close();
    onStop(`The transcript ${path} stops here: ${reason}.`);
  };
  const write = (record: object): void => {
    if (!open) return;
    const line = `${JSON.stringify(record)}\n`;
    size += Buffer.byteLength(line);
    const full = size > maxBytes;
    try {
      writeFileSync(descriptor, full ? `${JSON.stringify({ truncated: true })}\n` : line);
      if (full) stop(`it has reached its limit of ${maxBytes} bytes`);
    } catch (error) {
      stop((error as Error).message);
    }
  };
  const record = (from: Side, frame: Frame): void =>
    write({ ms: Number((performance.now() - started).toFixed(3)), from, kind: frame.kind, ...contentOf(frame) });
  const reader = new ConversationReader(serializer, record);

  write({ format: "polybolt-transcript", version: FORMAT_VERSION, label, started: new Date().toISOString() });
  return {
    toChild: (bytes) => void (open && reader.push("host", bytes)),
    fromChild: (bytes) => void (open && reader.push("child", bytes)),
    ended() {
      for (const from of ["host", "child"] as const) {
        const rest = reader.unfinished(from);
        if (rest !== undefined) record(from, rest);
      }
      close();
    },
  };
}

function contentOf(frame: Frame): object {
  const isText = (frame.framing.endsWith("json") || frame.kind === "stray") && isUtf8(frame.bytes);
  if (isText) return { text: frame.bytes.toString() };
  return { shown: showFrame(frame, SHOWN_CHARACTERS), base64: frame.bytes.toString("base64") };
}

/** Creates a file that only its owner may read, since the handshake holds the configuration and with it any secrets. */
function createFile(dir: string, label: string): { path: string; descriptor: number } {
  const stem = label
    .replace(/[^\p{L}\p{N}_-]+/gu, "-")
    .replace(/-$/, "")
    .replace(/^-/, "_");
  for (let life = 1; ; life++) {
    const path = join(dir, `${stem}.${life}.ndjson`);
    try {
      mkdirSync(dir, { recursive: true, mode: 0o700 });
      return { path, descriptor: openSync(path, "wx", 0o600) };
    } catch (error) {
      const { code, syscall, message } = error as NodeJS.ErrnoException;
      if (code === "EEXIST" && syscall === "open") continue;
      throw new UserError(
        `Cannot write a transcript in ${dir}: ${message}. Give --transcript a folder you can write to.`,
      );
    }
  }
}
