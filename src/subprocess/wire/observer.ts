/**
 * Receives the raw bytes that pass between the host and a task. The host may change a buffer after the call returns, so
 * an observer must copy the bytes that it keeps.
 */
export interface WireObserver {
  toChild(bytes: Buffer): void;
  fromChild(bytes: Buffer): void;
  ended(): void;
}
