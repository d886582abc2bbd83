const LARGE_BLOCK_BYTES = 30 * 1024 * 1024;

/**
 * Suits the process to a small heap, a flood of short-lived buffers, and cores that its children keep busy. Only the command
 * line may do this to its process.
 */
export function tuneProcess(): void {
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  // Buffers trigger a full collection every 64 MiB. One pause of a few milliseconds costs far less than marking in steps.
  setFlagsFromString("--no-incremental-marking");
  // A collection would wait for helper threads that get no core.
  setFlagsFromString("--no-parallel-scavenge");
  // Once glibc has freed a block this large it keeps freed memory, rather than faulting in new pages for every batch.
  Buffer.allocUnsafeSlow(LARGE_BLOCK_BYTES);
}
