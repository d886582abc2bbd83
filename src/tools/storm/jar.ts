import { readFileSync, writeFileSync } from "node:fs";
import { unzipSync, zipSync } from "fflate";
import { causeOf } from "../../base/cause-of.ts";
import { UserError } from "../../base/user-error.ts";
import { fluxJars, type Storm } from "./jars.ts";

/**
 * The entries that are copied from Flux's jars: its code and its licence, but not its sample scripts or its manifest.
 */
const KEPT_OF_FLUX = /^(?!META-INF\/|resources\/).*[^/]$|^META-INF\/(LICENSE|NOTICE)/;

/** Writes `entries` and Flux as one jar, and gives its size. */
export async function writeJar(path: string, entries: ReadonlyMap<string, Uint8Array>, storm: Storm): Promise<number> {
  const flux = (await fluxJars(storm)).map((jar) =>
    unzipSync(readFileSync(jar), { filter: ({ name }) => KEPT_OF_FLUX.test(name) }),
  );
  const manifest = { "META-INF/MANIFEST.MF": Buffer.from("Manifest-Version: 1.0\n") };
  const jar = zipSync(Object.assign(manifest, ...flux, Object.fromEntries(entries)));
  try {
    writeFileSync(path, jar);
  } catch (error) {
    throw new UserError(`cannot write ${path}: ${causeOf(error)}; choose another place with --output`, 1);
  }
  return jar.length;
}
