import { readdirSync, readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { packagePath } from "../../base/package-root.ts";

let loaded: Ajv2020 | undefined;

function schemas(): Ajv2020 {
  loaded ??= new Ajv2020({
    allowUnionTypes: true,
    // The tests check the schemas themselves; doing it here would only slow each start.
    validateSchema: false,
    schemas: readdirSync(packagePath("protocol", "schemas")).map((file) =>
      JSON.parse(readFileSync(packagePath("protocol", "schemas", file), "utf8")),
    ),
  });
  return loaded;
}

/**
 * Says what is wrong with `data`, if anything. `file` is a schema in protocol/schemas, and `name` is one of its
 * messages. Without a name, `data` may be any of that file's messages.
 */
export function schemaProblem(file: string, name: string | undefined, data: unknown): string | undefined {
  const validate = schemas().getSchema(name === undefined ? `${file}.json` : `${file}.json#/$defs/${name}`);
  if (validate === undefined) return `${file}.json has no such message`;
  if (validate(data)) return undefined;
  const [{ instancePath, message }] = validate.errors ?? [];
  return `${instancePath.slice(1) || "it"} ${message}`;
}
