import { resolve } from "node:path";
import { UserError } from "../base/user-error.ts";
import type { BuiltinUse, Program } from "../model/topology.ts";
import { isFolder } from "../subprocess/process/files.ts";
import { resolveLaunch } from "../subprocess/process/launch.ts";
import { resolveBuiltin } from "./builtin-use.ts";
import type { Context, Declaration } from "./context.ts";

const PROGRAM_KEYS = ["env", "cwd", "serializer", "protocol", "codec"] as const;

/** Returns the program or built-in that a component runs, or undefined if a problem leaves it unknown. */
export function resolveSource(declaration: Declaration, context: Context): Program | BuiltinUse | undefined {
  const { spec, path, role } = declaration;
  const { problems } = context;
  if (spec.run !== undefined && spec.use !== undefined) {
    problems.addAtKey([...path, "use"], 'a component has "run" or "use", not both; remove one');
    return undefined;
  }
  if (spec.run !== undefined) {
    if (spec.with) problems.addAtKey([...path, "with"], 'only a built-in takes "with"; give a program "config"');
    return resolveProgram(spec.run, declaration, context);
  }
  if (spec.use !== undefined) {
    for (const key of PROGRAM_KEYS.filter((key) => spec[key] !== undefined)) {
      problems.addAtKey([...path, key], `a built-in runs inside the host, so "${key}" does not apply; remove it`);
    }
    return resolveBuiltin(spec.use, declaration, context);
  }
  if (![path, [...path, "run"], [...path, "use"]].some((place) => problems.explains(place))) {
    problems.addAtKey(path, `this ${role} has nothing to run; add "run" with a script, or "use" with a built-in`);
  }
  return undefined;
}

function resolveProgram(run: Program["run"], { spec, path }: Declaration, context: Context): Program {
  const { top, dir, problems } = context;
  const program: Program = {
    kind: "program",
    run: typeof run === "string" ? resolve(dir, run) : run,
    cwd: resolve(dir, spec.cwd ?? "."),
    topologyDir: dir,
    env: spec.env ?? {},
    serializer: spec.serializer ?? "json",
    protocol: spec.protocol ?? top.protocol ?? "batch",
    codec: context.codec ?? spec.codec ?? top.codec,
  };
  if (!isFolder(program.cwd)) problems.add([...path, "cwd"], `there is no folder ${program.cwd}`);
  try {
    resolveLaunch(program);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    problems.add([...path, "run"], error.message);
  }
  return program;
}
