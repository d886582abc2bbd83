export const DEFAULT_TAP_RATE = 1000;
export const TRACE_WAIT_MS = 5000;
