import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { counted } from "../../base/number-text.ts";
import { printable, printableLines } from "../../base/printable.ts";
import { UserError } from "../../base/user-error.ts";
import { isFile, missingFile } from "../../subprocess/process/files.ts";
import { locateTopology } from "../../topology/load.ts";
import { writeJar } from "../storm/jar.ts";
import { findStorm } from "../storm/jars.ts";
import { type ClusterOptions, FLUX_CLASS, Nimbus } from "../storm/nimbus.ts";
import { FLUX_FILE, type Plan, type PlanOptions, planJar } from "../storm/plan.ts";
import { libraryOf } from "../storm/project-files.ts";

interface Flags extends PlanOptions, ClusterOptions {
  readonly stormVersion?: string;
  readonly output?: string;
  readonly wait?: number;
}

export async function pack(file: string, flags: Flags): Promise<void> {
  if (flags.output?.endsWith(".jar") === false) throw new UserError("--output takes a name that ends in .jar");
  const plan = await planJar(file, flags);
  const jar = flags.output ?? `${plan.topology.name}.jar`;
  const bytes = await build(plan, jar, flags);
  say(`Wrote ${jar} (${Math.ceil(bytes / 1024)} KiB). Start it with \`polybolt storm submit\`, or:`);
  say(`  storm jar ${jar} ${FLUX_CLASS} --resource /${FLUX_FILE}`);
}

/** Submits a topology to Storm. `file` is the topology's file, or a jar that `polybolt storm package` wrote. */
export async function submit(file: string, flags: Flags): Promise<void> {
  const nimbus = nimbusOf(flags);
  if (file.endsWith(".jar")) {
    if (!isFile(file)) throw new UserError(missingFile("jar", file));
    if (flags.workers || flags.exclude) throw new UserError("give --workers and --exclude when you package the jar");
    await nimbus.submit(file);
    return say(`Submitted ${file}`);
  }
  const plan = await planJar(file, flags);
  const scratch = mkdtempSync(join(tmpdir(), "polybolt-jar-"));
  try {
    await build(plan, join(scratch, "topology.jar"), flags);
    await nimbus.submit(join(scratch, "topology.jar"));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  say(`Submitted ${plan.topology.name}`);
}

export async function list(flags: Flags): Promise<void> {
  console.log(printableLines(await nimbusOf(flags).list()));
}

export async function kill(nameOrFile: string, flags: Flags): Promise<void> {
  // Storm allows no dot in a topology's name, so an argument with a dot is a file.
  const name = nameOrFile.includes(".") ? (await locateTopology(nameOrFile)).name : nameOrFile;
  await nimbusOf(flags).kill(name, flags.wait === undefined ? undefined : Math.ceil(flags.wait / 1000));
  say(`Killed ${name}`);
}

function nimbusOf(flags: Flags): Nimbus {
  return new Nimbus(findStorm(flags.stormVersion), flags);
}

async function build({ topology, files, adapters, entries }: Plan, jar: string, flags: Flags): Promise<number> {
  const storm = findStorm(flags.stormVersion);
  const bytes = await writeJar(jar, entries, storm);
  const libraries = new Map<string, number>();
  for (const name of files.packed.keys()) {
    const folder = libraryOf(name);
    if (folder === undefined) say(`  packed    ${name}`);
    else libraries.set(folder, (libraries.get(folder) ?? 0) + 1);
  }
  for (const [folder, count] of libraries) say(`  packed    ${folder} (${counted(count, "file")})`);
  for (const [name, reason] of files.leftOut) say(`  left out  ${name} (${reason})`);
  say(`  added     Flux ${storm.version}${adapters.length > 0 ? `, and adapters for ${adapters.join(", ")}` : ""}`);
  if ([...topology.spouts, ...topology.bolts].some(({ source }) => source.kind === "builtin")) {
    say("  added     the built-ins, which need Node on the workers");
  }
  if (topology.secrets.variables.length > 0)
    say(`The workers' environment needs ${topology.secrets.variables.join(", ")}.`);
  if ([...files.leftOut.values()].includes("a virtualenv")) say("Install the virtualenv's packages on the workers.");
  say("Storm keeps no dead letters: a tuple that fails is replayed until it succeeds.");
  return bytes;
}

function say(line: string): void {
  console.log(printable(line));
}
