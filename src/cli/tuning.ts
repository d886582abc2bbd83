const LARGE_BLOCK_BYTES = 30 * 1024 * 1024;

/** Suits the process to a small heap and a flood of short-lived buffers. Only the command line may do this to its process. */
export function tuneProcess(): void {
  // Once glibc has freed a block this large it keeps freed memory, rather than faulting in new pages for every batch.
  Buffer.allocUnsafeSlow(LARGE_BLOCK_BYTES);
}
