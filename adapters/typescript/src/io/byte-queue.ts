const LINE_FEED = 0x0a;

/**
 * Holds the bytes that have arrived but do not make a whole frame yet. The chunks of a large frame are joined only
 * once, when the frame is complete.
 */
export class ByteQueue {
  readonly #chunks: Buffer[] = [];
  #length = 0;
  /** The number of chunks at the front that `takeLine` has already searched without finding a line feed. */
  #searchedChunks = 0;
  #searchedBytes = 0;

  push(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#length += chunk.length;
  }

  /** Removes and returns the next line, with its line feed. Returns undefined until all of it has arrived. */
  takeLine(): Buffer | undefined {
    for (; this.#searchedChunks < this.#chunks.length; this.#searchedChunks++) {
      const chunk = this.#chunks[this.#searchedChunks];
      const index = chunk.indexOf(LINE_FEED);
      if (index >= 0) return this.take(this.#searchedBytes + index + 1);
      this.#searchedBytes += chunk.length;
    }
    return undefined;
  }

  /** Removes and returns the next `count` bytes. Returns undefined until all of them have arrived. */
  take(count: number): Buffer | undefined {
    if (count > this.#length) return undefined;
    const parts: Buffer[] = [];
    for (let missing = count; missing > 0; ) {
      const chunk = this.#chunks[0];
      parts.push(chunk.subarray(0, missing));
      if (chunk.length > missing) this.#chunks[0] = chunk.subarray(missing);
      else this.#chunks.shift();
      missing -= chunk.length;
    }
    this.#length -= count;
    this.#searchedChunks = 0;
    this.#searchedBytes = 0;
    return parts.length === 1 ? parts[0] : Buffer.concat(parts);
  }
}
