import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import standalone from "ajv/dist/standalone/index.js";
import { build, type Metafile, type Plugin } from "esbuild";
import { packagePath } from "../src/base/package-root.ts";
import { ajv, validate } from "../src/topology/validator.ts";

export interface BuiltFile {
  readonly path: string;
  readonly text: string;
}

/** An ordinary run loads these libraries, and they load faster from a bundle. All others stay in `node_modules`. */
const BUNDLED = ["commander", "fastest-levenshtein", "msgpackr", "sucrase", "yaml"];

/** Bundled CommonJS libraries call `require` for Node's own modules, so an ES module bundle has to define it. */
const REQUIRE = `import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);`;

const IN_MEMORY = {
  absWorkingDir: packagePath(),
  bundle: true,
  metafile: true,
  write: false,
  logLevel: "silent",
} as const;
const FOR_NODE = { ...IN_MEMORY, platform: "node", target: "node20.19" } as const;

const precompiledValidator: Plugin = {
  name: "precompiled-validator",
  setup(bundler) {
    bundler.onLoad({ filter: /src\/topology\/validator\.ts$/ }, () => ({
      contents: standalone.default(ajv, validate),
    }));
  },
};

const importByLauncher: Plugin = {
  name: "import-by-launcher",
  setup(bundler) {
    bundler.onLoad({ filter: /src\/base\/import-module\.ts$/ }, () => ({
      contents: "export const importModule = importUrl;",
    }));
  },
};

function unbundled(): string[] {
  const { dependencies } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  return Object.keys(dependencies).filter((name) => !BUNDLED.includes(name));
}

/**
 * Bundles the command line as two files. `commands.cjs` holds all commands as one function, so that V8 can cache its
 * compiled code. `cli.js` is the launcher that runs it.
 */
export async function bundleCli(): Promise<BuiltFile[]> {
  const commands = await build({
    ...FOR_NODE,
    entryPoints: ["src/tools/cli/main.ts"],
    outfile: "dist/commands.cjs",
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    format: "cjs",
    external: unbundled(),
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "launcherUrl" },
    banner: { js: "(function (require, launcherUrl, importUrl) {" },
    footer: { js: "})" },
    plugins: [precompiledValidator, importByLauncher],
  });
  const launcher = await build({
    ...FOR_NODE,
    entryPoints: ["src/tools/cli/launch.ts"],
    outfile: "dist/cli.js",
    format: "esm",
  });
  const notices = { path: packagePath("dist", "commands-licenses.txt"), text: licences(commands.metafile) };
  return [notices, ...commands.outputFiles, ...launcher.outputFiles];
}

/**
 * Bundles entry points into `dist/`, with a chunk for each dynamic import. The chunks are listed before the entries, so
 * that an entry is never written before a chunk that it imports.
 */
export async function bundle(
  group: string,
  entryPoints: Record<string, string>,
  { minify = false } = {},
): Promise<BuiltFile[]> {
  const { outputFiles, metafile } = await build({
    ...FOR_NODE,
    entryPoints,
    outdir: "dist",
    chunkNames: `${group}-[hash]`,
    splitting: true,
    minify,
    format: "esm",
    external: unbundled(),
    banner: { js: REQUIRE },
    plugins: [precompiledValidator],
  });
  const isEntry = ({ path }: BuiltFile) => Object.keys(entryPoints).some((name) => path.endsWith(`/${name}.js`));
  const notices = licences(metafile);
  return [
    ...(notices ? [{ path: packagePath("dist", `${group}-licenses.txt`), text: notices }] : []),
    ...outputFiles.filter((file) => !isEntry(file)),
    ...outputFiles.filter(isEntry),
  ];
}

/**
 * Bundles the program that runs built-ins on Storm. The client libraries are included, because a Storm worker has Node
 * but no `node_modules`.
 */
export async function bundleStormBuiltin(): Promise<BuiltFile[]> {
  const { outputFiles, metafile } = await build({
    ...FOR_NODE,
    entryPoints: ["src/tools/storm/builtin/main.ts"],
    outfile: "dist/storm-builtin.mjs",
    minify: true,
    keepNames: true,
    format: "esm",
    // This entry of the library contains its WebAssembly, so it needs no separate file.
    alias: { "@platformatic/wasm-utils": "@platformatic/wasm-utils/bundled" },
    // Native modules are left out, because they work only on this kind of machine. The clients work without them.
    external: ["@node-rs/crc32", "msgpackr-extract", "pg"],
    banner: { js: REQUIRE },
  });
  return [{ path: packagePath("dist", "storm-licenses.txt"), text: licences(metafile) }, ...outputFiles];
}

/** Bundles the dashboard's page with all its libraries, so that it works offline. */
export async function bundlePage(): Promise<BuiltFile[]> {
  const { outputFiles, metafile } = await build({
    ...IN_MEMORY,
    entryPoints: ["index.html", "icon.svg", "style.css", "main.tsx"].map((name) => `src/tools/dashboard/page/${name}`),
    outdir: "dist/dashboard",
    loader: { ".html": "copy", ".svg": "copy" },
    minify: true,
    format: "esm",
    target: "es2023",
  });
  return [{ path: packagePath("dist", "dashboard-licenses.txt"), text: licences(metafile) }, ...outputFiles];
}

/** Returns the licences of the libraries in a bundle. They must be distributed together with the libraries' code. */
function licences({ inputs }: Metafile): string {
  const folders = Object.keys(inputs).flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []);
  return [...new Set(folders)]
    .sort()
    .map((folder) => {
      const path = packagePath(folder);
      const { name, version, license } = JSON.parse(readFileSync(join(path, "package.json"), "utf8"));
      const texts = readdirSync(path)
        .filter((file) => /^licen[cs]e/i.test(file))
        .map((file) => readFileSync(join(path, file), "utf8"));
      return [`${name} ${version} (${license})`, ...texts].join("\n\n");
    })
    .join("\n\n");
}
