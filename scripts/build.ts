import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { packagePath } from "../src/base/package-root.ts";
import { type BuiltFile, bundle, bundleCli, bundlePage, bundleStormBuiltin } from "./bundle.ts";
import { publishedSchema } from "./published-schema.ts";

const KEPT_MS = 10 * 60_000;
const DIST = packagePath("dist");
const HOST = { index: "src/host/index.ts" };
const ADAPTER = {
  adapter: "adapters/typescript/src/index.ts",
  "adapter-testing": "adapters/typescript/src/testing/index.ts",
};
const LOADER = {
  register: "adapters/typescript/src/loader/register.ts",
  hooks: "adapters/typescript/src/loader/hooks.ts",
  "loader-compile": "adapters/typescript/src/loader/compile.ts",
};
const TYPES = {
  [HOST.index]: join(DIST, "index.d.ts"),
  [ADAPTER.adapter]: join(DIST, "adapter.d.ts"),
  [ADAPTER["adapter-testing"]]: join(DIST, "adapter-testing.d.ts"),
};

/** Builds `dist/`. Each file is replaced in one step, so that polybolt can be run during a build. */
export async function build(): Promise<void> {
  const bundles = await Promise.allSettled([
    bundle("adapter", ADAPTER),
    bundle("loader", LOADER, { minify: true }),
    bundle("host", HOST),
    bundleCli(),
    bundlePage(),
    bundleStormBuiltin(),
  ]);
  const files = bundles.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  files.forEach(write);
  for (const result of bundles) if (result.status === "rejected") throw result.reason;

  const schema = { path: join(DIST, "topology.schema.json"), text: `${JSON.stringify(publishedSchema(), null, 2)}\n` };
  write(schema);
  removeAllBut([...[...files, schema].map(({ path }) => path), ...Object.values(TYPES)]);
}

/**
 * Builds the type declarations. This is a separate step, because it takes longer than the rest of the build and nothing
 * needs it to run.
 */
export async function buildTypes(): Promise<void> {
  const { declarations } = await import("./declarations.ts");
  for (const [entry, path] of Object.entries(TYPES)) write({ path, text: await declarations(entry) });
}

function write({ path, text }: BuiltFile): void {
  const draft = `${path}.${process.pid}.draft`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  renameSync(draft, path);
}

function removeAllBut(wanted: readonly string[]): void {
  for (const entry of readdirSync(DIST, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    // Recent files are kept. Such a file may be a draft that another build is writing, or a chunk that a running host
    // has not loaded yet.
    const isOld = (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < Date.now() - KEPT_MS;
    if (entry.isFile() && !wanted.includes(path) && isOld) rmSync(path, { force: true });
  }
}
