export type LogLevel = "trace" | "debug" | "info" | "warn" | "error";

/** Writes one log message. `source` is a task's label, such as `count[3]`, a component's name, or `polybolt`. */
export type Log = (level: LogLevel, source: string, message: string) => void;
