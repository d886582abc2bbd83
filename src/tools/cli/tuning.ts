// These settings affect the whole process. So only the command line applies them, and the library never does.

import { setFlagsFromString } from "node:v8";

const LARGE_BLOCK_BYTES = 30 * 1024 * 1024;

/**
 * Tunes V8's garbage collector for a small heap, many short-lived buffers, and cores that the tasks keep busy. Call it
 * before any other work, because V8 crashes if these flags change in the middle of a collection.
 */
export function tuneCollector(): void {
  // Buffers trigger a full collection every 64 MiB. One pause of a few milliseconds costs far less than incremental
  // marking.
  setFlagsFromString("--no-incremental-marking");
  // A parallel collection would wait for helper threads, which get no core while the tasks keep all cores busy.
  setFlagsFromString("--no-parallel-scavenge");
  // A larger young generation is no faster here, and would make a long run need more memory than a short one.
  setFlagsFromString("--semi-space-growth-factor=1");
}

/**
 * Allocates one large block, which is soon freed. After glibc has freed a block of this size, it keeps freed memory for
 * reuse. Otherwise every batch would cause page faults for new memory.
 */
export function tuneAllocator(): void {
  Buffer.allocUnsafeSlow(LARGE_BLOCK_BYTES);
}
