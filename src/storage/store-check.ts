import { readFileSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

/**
 * A script that reads every record of a store. It runs in a separate process, because LMDB does not validate its file,
 * and a damaged file can crash the process that reads it.
 */
const READ_ALL = `
const root = require(process.argv[1]).open({ path: process.argv[2], readOnly: true, maxDbs: 1000 });
for (const name of [...root.getKeys()]) {
  const table = root.openDB({ name, encoding: "binary", keyEncoding: "binary" });
  let count = table.getStats().entryCount;
  for (const record of table.getRange()) count--;
  if (count !== 0) throw new Error("records are missing from " + name);
}`;

/**
 * Returns a description of the store's damage, or undefined if there is none. The check is skipped if the file has not
 * changed since a host closed it.
 */
export async function findDamage(path: string): Promise<string | undefined> {
  if (readSeal(path) === fingerprint(path)) return undefined;
  const lmdb = createRequire(import.meta.url).resolve("lmdb");
  const { execa } = await import("execa");
  const { failed, signal, stderr } = await execa(process.execPath, ["-e", READ_ALL, lmdb, path], { reject: false });
  if (!failed) return undefined;
  return signal ? `reading it ends in ${signal}` : (/^\w*Error: (.*)/m.exec(stderr)?.[1] ?? "it cannot be read");
}

/**
 * Records the store file's size and change time in a file beside it. If both are still the same when the next host
 * opens the store, that host skips the check for damage. A failure to write is ignored, because it only makes the check
 * run.
 */
export function seal(path: string): void {
  try {
    writeFileSync(`${path}-seal`, fingerprint(path));
  } catch {}
}

function readSeal(path: string): string | undefined {
  return statSync(`${path}-seal`, { throwIfNoEntry: false }) && readFileSync(`${path}-seal`, "utf8");
}

function fingerprint(path: string): string {
  const { size, ctimeMs } = statSync(path);
  return `${size} ${ctimeMs}`;
}
