#!/usr/bin/env node
// Starts the bundle of all commands from V8's code cache, since compiling it is most of the host's start.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { packagePath } from "../package-root.ts";
import { CodeSlot } from "../user-cache.ts";

/** A command takes its slot from whatever was there, so the cache never needs sweeping. */
const SLOTS = 32;
/** By then a run has compiled what its start needs, and V8 has not yet dropped any of it. */
const SAVE_AFTER_MS = 1000;
const CHECKSUM_BYTES = 4;

const filename = packagePath("dist/commands.cjs");
const source = readFileSync(filename);
// V8 checks its own version, but neither that the source is the same nor that the cache is undamaged.
const checksumOf = (code: Buffer) => crc32(code, crc32(source));
const slot = new CodeSlot("host", `${crc32(`${filename} ${process.version} ${process.argv[2]}`) % SLOTS}.bin`);
const cachedData = slot.read((entry) => {
  const code = entry.subarray(0, -CHECKSUM_BYTES);
  return entry.readUInt32LE(code.length) === checksumOf(code) ? code : undefined;
});

const script = new Script(source.toString(), { filename, cachedData });
if (!cachedData || script.cachedDataRejected) {
  const timer = setTimeout(save, SAVE_AFTER_MS).unref();
  process.on("exit", save);

  function save(): void {
    clearTimeout(timer);
    process.off("exit", save);
    slot.write(() => {
      const code = script.createCachedData();
      const entry = Buffer.concat([code], code.length + CHECKSUM_BYTES);
      entry.writeUInt32LE(checksumOf(code), code.length);
      return entry;
    });
  }
}
script.runInThisContext()(createRequire(filename), import.meta.url, (url: string) => import(url));
