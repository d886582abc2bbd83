import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";
import { packagePath } from "../src/base/package-root.ts";

/** One file with the types that an entry exports. The rest are shaken out, and with them the libraries that they name. */
export async function declarations(entry: string): Promise<string> {
  const bundle = await rollup({
    input: packagePath(entry),
    external: (id, importer) => importer !== undefined && !id.startsWith(".") && !id.startsWith("/"),
    treeshake: { moduleSideEffects: false },
    plugins: [dts({ tsconfig: packagePath("tsconfig.json") })],
    logLevel: "silent",
  });
  const { output } = await bundle.generate({ format: "es" });
  return output[0].code;
}
