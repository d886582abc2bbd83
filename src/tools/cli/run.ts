import type { Summary } from "../../model/summary.ts";
import { type RunExtras, type RunFlags, Session } from "./session.ts";

export type { RunFlags };

export async function run(file: string, flags: RunFlags, extras: RunExtras = {}): Promise<Summary> {
  const session = new Session(file, flags);
  const topology = await session.load();
  return session.serving(() => session.run(topology, extras));
}
