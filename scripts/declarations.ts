import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";
import { packagePath } from "../src/base/package-root.ts";

/**
 * Returns one declaration file with the types that an entry exports. Other types are left out, so that users do not
 * need the libraries that those types refer to.
 */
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
