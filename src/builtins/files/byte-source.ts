import { close, constants, existsSync, openSync, read } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";
import { isatty, ReadStream } from "node:tty";
import { promisify } from "node:util";
import { isPipe, statOf } from "../../base/stat-of.ts";
import { EndingError } from "../serial-task.ts";

/** A source of bytes. It takes bytes from the operating system only during a `read`, and never reads ahead. */
export interface ByteSource {
  /** True if a `read` may wait without limit, until the writer sends something. */
  readonly mayBlock: boolean;
  /**
   * Resolves with the next bytes, or null at the end of the input. The buffer is empty if `cancel` was called before
   * any bytes arrived.
   */
  read(): Promise<Buffer | null>;
  cancel(): void;
  close(): Promise<void>;
}

export const STDIN_PATH = "/dev/stdin";
const STDIN_FD = 0;
export const FILE_CHUNK_BYTES = 1 << 20;
const PIPE_CHUNK_BYTES = 1 << 16;

let isStdinTaken = false;

/** Whether the path is standard input, a FIFO or a device. It is false for a regular file and for a missing one. */
export function isStream(path: string): boolean {
  return path === STDIN_PATH || (existsSync(path) && !statOf(path)?.isFile());
}

export function openStream(path: string): ByteSource {
  const isStdin = path === STDIN_PATH;
  if (isStdin && isStdinTaken) {
    throw new EndingError("fatal", "cannot share standard input with another spout; let several bolts read one spout");
  }
  // Without O_NONBLOCK, opening a FIFO would wait for its writer.
  const fd = isStdin ? STDIN_FD : openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  isStdinTaken ||= isStdin;
  return isPipe(fd) || isatty(fd) ? new PolledSource(fd) : new DescriptorSource(fd);
}

/** Reads a device, or a regular file that was redirected to standard input. Such reads do not wait for a writer. */
class DescriptorSource implements ByteSource {
  readonly mayBlock = false;
  private readonly fd: number;
  private reading: Promise<unknown> | undefined;

  constructor(fd: number) {
    this.fd = fd;
  }

  async read(): Promise<Buffer | null> {
    const reading = promisify(read)(this.fd, Buffer.allocUnsafe(FILE_CHUNK_BYTES), 0, FILE_CHUNK_BYTES, null);
    this.reading = reading;
    const { buffer, bytesRead } = await reading;
    return bytesRead === 0 ? null : buffer.subarray(0, bytesRead);
  }

  cancel(): void {}

  async close(): Promise<void> {
    await Promise.allSettled([this.reading]);
    if (this.fd === STDIN_FD) isStdinTaken = false;
    else await promisify(close)(this.fd);
  }
}

/** Reads a pipe, a socket or a terminal through the event loop, because a read that blocks a thread cannot be cancelled. */
class PolledSource implements ByteSource {
  readonly mayBlock = true;
  private readonly fd: number;
  private readonly socket: Socket;
  private reader: { resolve(chunk: Buffer | null): void; reject(error: Error): void } | undefined;

  constructor(fd: number) {
    this.fd = fd;
    const buffer = Buffer.allocUnsafe(PIPE_CHUNK_BYTES);
    // A stream normally reads ahead into its buffer. With `onread` it does not, because returning false pauses it.
    const callback = (size: number): boolean => {
      this.reader?.resolve(Buffer.from(buffer.subarray(0, size)));
      return false;
    };
    const options = { fd, readable: true, writable: false, onread: { buffer, callback } } as SocketConstructorOpts;
    this.socket = isatty(fd) ? new ReadStream(fd, { ...options, fd: undefined }) : new Socket(options);
    // The first `read` call starts a stream even if it is paused, so that call is made here, before the pause.
    this.socket.read(0);
    this.socket.pause();
    this.socket.on("end", () => this.reader?.resolve(null));
    this.socket.on("error", (error) => this.reader?.reject(error));
  }

  read(): Promise<Buffer | null> {
    return new Promise((resolve, reject) => {
      this.reader = { resolve, reject };
      if (this.socket.errored) reject(this.socket.errored);
      else if (this.socket.readableEnded) resolve(null);
      else this.socket.resume();
    });
  }

  cancel(): void {
    this.socket.pause();
    this.reader?.resolve(Buffer.alloc(0));
  }

  async close(): Promise<void> {
    this.cancel();
    this.socket.destroy();
    if (this.fd === STDIN_FD) isStdinTaken = false;
  }
}
