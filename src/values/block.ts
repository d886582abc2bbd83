// Most texts are short, and the CPU mispredicts the end of a loop over their bytes almost every time. A short text is
// therefore read without a loop, as one block of four 32-bit words, and a mask clears the bytes after its end.

export const BLOCK_BYTES = 16;

/**
 * Four 32-bit masks for each length from 0 to `BLOCK_BYTES`. Applied to the four words of a block, they keep that many
 * bytes at its start and clear the rest.
 */
export const BLOCK_MASKS = Int32Array.from({ length: (BLOCK_BYTES + 1) * 4 }, (_, index) => {
  const bytesInWord = Math.min(4, Math.max(0, (index >> 2) - (index & 3) * 4));
  return bytesInWord === 0 ? 0 : -1 >>> (32 - 8 * bytesInWord);
});

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
