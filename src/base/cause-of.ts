import { getSystemErrorMap } from "node:util";

/** Returns the plain description of a system error, such as "no space left on device", without its code. */
export function causeOf(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
}
