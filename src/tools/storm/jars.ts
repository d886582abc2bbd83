import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { execa } from "execa";
import { globSync } from "tinyglobby";
import { cacheFolder } from "../../base/user-cache.ts";
import { UserError } from "../../base/user-error.ts";
import { isExecutable } from "../../subprocess/process/files.ts";

const DEFAULT_VERSION = "2.8.3";

/** Which Storm to use: the user's own installation if there is one, and otherwise jars from their Maven. */
export interface Storm {
  readonly home: string | undefined;
  readonly version: string;
}

/**
 * Finds the Storm to use. If `version` is given, it uses Maven's jars of that version. Otherwise it looks for an
 * installation in `STORM_HOME`, and then for `storm` on the PATH.
 */
export function findStorm(version?: string): Storm {
  if (version !== undefined) {
    if (!/^\d+\.\d+\.\d+$/.test(version)) throw new UserError(`--storm-version takes one such as ${DEFAULT_VERSION}`);
    return { home: undefined, version };
  }
  const { STORM_HOME, PATH = "" } = process.env;
  const scripts = PATH.split(delimiter).map((folder) => join(folder, "storm"));
  const homes = STORM_HOME ? [STORM_HOME] : scripts.filter(isExecutable).map((it) => join(realpathSync(it), "../.."));
  for (const home of homes) {
    const [client] = globSync("lib/storm-client-*.jar", { cwd: home });
    if (client) return { home, version: basename(client, ".jar").replace("storm-client-", "") };
  }
  if (STORM_HOME) throw new UserError(`STORM_HOME is ${STORM_HOME}, which has no lib/storm-client-VERSION.jar`);
  return { home: undefined, version: DEFAULT_VERSION };
}

export async function fluxJars({ home, version }: Storm): Promise<string[]> {
  const artifacts = ["flux-core", "flux-wrappers"];
  const own = artifacts.flatMap((artifact) =>
    home ? globSync(`**/${artifact}-${version}.jar`, { cwd: home, absolute: true, deep: 4 }).slice(0, 1) : [],
  );
  return own.length === artifacts.length ? own : fetched("flux", version, artifacts, []);
}

/** Returns the jars that are needed to talk to Nimbus. */
export async function clientJars({ home, version }: Storm): Promise<string[]> {
  return home ? jarsIn(join(home, "lib")) : fetched("client", version, ["storm-core", "flux-core"], ["storm-client"]);
}

/**
 * Returns jars from the cache, and fetches them with Maven the first time. The `bare` artifacts come without their
 * dependencies, and the `whole` ones with them.
 */
async function fetched(name: string, version: string, bare: string[], whole: string[]): Promise<string[]> {
  const folder = cacheFolder(`storm-${name}-${version}`);
  if (existsSync(folder)) return jarsIn(folder);

  console.error(`Fetching Storm ${version}'s ${name} jars through Maven, once, into ${folder}`);
  mkdirSync(dirname(folder), { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  try {
    writeFileSync(join(draft, "pom.xml"), pom(version, bare, whole));
    const goals = ["dependency:copy", "dependency:copy-dependencies"];
    const options = ["--batch-mode", "--quiet", "-DincludeScope=runtime", `-DoutputDirectory=${draft}`];
    const maven = await execa("mvn", [...options, ...goals], { cwd: draft, all: true, reject: false });
    if (maven.code === "ENOENT") throw new UserError("cannot find `mvn`, which fetches Storm's jars; install Maven", 1);
    if (maven.failed) {
      const cause = /\[ERROR\].*/.exec(maven.all)?.[0] ?? maven.all;
      const advice = "check Maven's settings, or choose another --storm-version";
      throw new UserError(`Maven could not fetch Storm ${version}; ${advice}\n${cause}`, 1);
    }
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return jarsIn(folder);
}

function jarsIn(folder: string): string[] {
  return globSync("*.jar", { cwd: folder, absolute: true }).sort();
}

function pom(version: string, bare: string[], whole: string[]): string {
  const listed = (tag: string, artifacts: string[]) =>
    artifacts
      .map((artifact) => `<groupId>org.apache.storm</groupId><artifactId>${artifact}</artifactId>`)
      .map((names) => `<${tag}>${names}<version>${version}</version></${tag}>`)
      .join("");
  return `<project>
    <modelVersion>4.0.0</modelVersion>
    <groupId>polybolt</groupId><artifactId>storm</artifactId><version>1</version><packaging>pom</packaging>
    <dependencies>${listed("dependency", whole)}</dependencies>
    <build><plugins><plugin>
      <artifactId>maven-dependency-plugin</artifactId>
      <configuration><artifactItems>${listed("artifactItem", bare)}</artifactItems></configuration>
    </plugin></plugins></build>
  </project>`;
}
