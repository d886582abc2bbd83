/** Sees a task's pipes as raw bytes. The host may alter a buffer once the call returns, so copy what you keep. */
export interface WireObserver {
  toChild(bytes: Buffer): void;
  fromChild(bytes: Buffer): void;
  ended(): void;
}
