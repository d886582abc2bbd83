/** For a copy of up to this many bytes, a JavaScript loop is faster than a call into native code. */
const SHORT = 48;

/** Copies the bytes from `start` up to `end` of `source` into `target` at `at`. Returns the position after the copy. */
export function copyBytes(source: Buffer, start: number, end: number, target: Buffer, at: number): number {
  if (end - start > SHORT) return at + source.copy(target, at, start, end);
  let to = at;
  for (let from = start; from < end; from++) target[to++] = source[from];
  return to;
}

/**
 * An output buffer that grows as needed. Its fields are public for speed: code that writes many small values calls
 * `reserve` once, writes into `bytes` directly, and then moves the position `at` forward.
 */
export class Output {
  bytes: Buffer;
  at = 0;

  constructor(capacity: number) {
    this.bytes = Buffer.allocUnsafe(capacity);
  }

  reserve(size: number): Buffer {
    if (this.at + size > this.bytes.length) this.grow(size);
    return this.bytes;
  }

  byte(byte: number): void {
    this.reserve(1)[this.at++] = byte;
  }

  copy(source: Buffer, start: number, end: number): void {
    this.at = copyBytes(source, start, end, this.reserve(end - start), this.at);
  }

  ascii(text: string): void {
    const bytes = this.reserve(text.length);
    for (let i = 0; i < text.length; i++) bytes[this.at++] = text.charCodeAt(i);
  }

  /**
   * Returns the bytes that were written. They are copied if the buffer is mostly unused, so that its memory can be
   * freed.
   */
  finish(): Buffer {
    const written = this.bytes.subarray(0, this.at);
    return this.bytes.length > this.at * 2 + 1024 ? Buffer.from(written) : written;
  }

  private grow(size: number): void {
    const larger = Buffer.allocUnsafe(Math.max(this.at + size, this.bytes.length * 2));
    this.bytes.copy(larger, 0, 0, this.at);
    this.bytes = larger;
  }
}
