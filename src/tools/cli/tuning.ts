// Only the command line may do these things to its process.

import { setFlagsFromString } from "node:v8";

const LARGE_BLOCK_BYTES = 30 * 1024 * 1024;

/**
 * Suits V8 to a small heap, a flood of short-lived buffers, and cores that the children keep busy. It must come before all
 * other work: a change in the middle of a collection crashes V8.
 */
export function tuneCollector(): void {
  // Buffers trigger a full collection every 64 MiB. One pause of a few milliseconds costs far less than marking in steps.
  setFlagsFromString("--no-incremental-marking");
  // A collection would wait for helper threads that get no core.
  setFlagsFromString("--no-parallel-scavenge");
  // A larger young generation is no faster here, and would make a long run need more memory than a short one.
  setFlagsFromString("--semi-space-growth-factor=1");
}

/** Once glibc has freed a block this large it keeps freed memory, rather than faulting in new pages for every batch. */
export function tuneAllocator(): void {
  Buffer.allocUnsafeSlow(LARGE_BLOCK_BYTES);
}
