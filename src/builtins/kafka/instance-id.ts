import { createHash, randomUUID } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import type { BuiltinContext } from "../builtin.ts";

/**
 * Returns this host's `group.instance.id`, which stays the same when the host is restarted. It has a random part, which is
 * kept in the state folder, because containers can have the same host name and path. It also depends on the host name and
 * the path, because a state folder can be copied.
 */
export function instanceId({ stateDir, component }: BuiltinContext): string {
  const file = join(stateDir, "kafka-instance");
  if (!existsSync(file)) writeFileSync(file, `v1 ${randomUUID()}\n`);
  const identity = JSON.stringify([readFileSync(file, "utf8"), hostname(), stateDir, component.name]);
  return `polybolt-${createHash("sha256").update(identity).digest("hex").slice(0, 20)}`;
}
