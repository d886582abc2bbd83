import { closeSync, openSync, readSync } from "node:fs";
import { basename, extname, resolve } from "node:path";
import { UserError } from "../../base/user-error.ts";
import type { Program } from "../../model/topology.ts";
import { isExecutable, isFile, missingFile } from "./files.ts";

/** The command that starts a program. Its `executable` has not been looked up on the PATH yet. */
export interface Command {
  readonly executable: string;
  /** The arguments for the interpreter itself. If the command has no known script, these are all of its arguments. */
  readonly options: readonly string[];
  /** The absolute path of the script, if the command has one. */
  readonly script?: string;
  readonly scriptArguments: readonly string[];
}

const INTERPRETERS: ReadonlyMap<string, string> = new Map([
  [".py", "python3"],
  [".rb", "ruby"],
  [".php", "php"],
  [".pl", "perl"],
  [".sh", "sh"],
  ...[".ts", ".mts", ".js", ".mjs", ".cjs"].map((extension) => [extension, "node"] as const),
]);

const HEAD_BYTES = 1024;

/**
 * Returns an interpreter's usual name, without its folder and version. For `/usr/bin/python3.12` it returns `python3`.
 */
export function interpreterFamily(executable: string): string {
  const name = basename(executable).replace(/[\d.]+$/, "");
  return name === "python" ? "python3" : name;
}

export function resolveCommand(program: Program): Command {
  if (typeof program.run === "string") return scriptCommand(program.run, []);

  const [executable, ...rest] = program.run;
  if (executable.includes("/")) {
    const file = locate(executable, program);
    return isExecutable(file) && !interpreterOf(file) ? withScript(file, rest, program) : scriptCommand(file, rest);
  }
  const isLocalScript = interpreterOf(executable) && isFile(locate(executable, program));
  return isLocalScript ? scriptCommand(locate(executable, program), rest) : withScript(executable, rest, program);
}

function interpreterOf(script: string): string | undefined {
  return INTERPRETERS.get(extname(script).toLowerCase());
}

/**
 * Makes a path absolute. A relative path starts at the topology's folder, unless the file exists only in the program's
 * working folder.
 */
function locate(path: string, { cwd, topologyDir = cwd }: Program): string {
  const candidates = [resolve(topologyDir, path), resolve(cwd, path)];
  return candidates.find(isFile) ?? candidates[0];
}

/** Finds the script in a command such as `[python3, -u, count.py]`. A command without a script is left unchanged. */
function withScript(executable: string, rest: readonly string[], program: Program): Command {
  const index = rest.findIndex((argument) => !argument.startsWith("-") && !/^[\w.]+=/.test(argument));
  const isInline = rest.slice(0, index).some((option) => /^-(c|e|m|r|p|-eval|-import|-require)$/.test(option));
  if (index < 0 || isInline || interpreterOf(rest[index]) !== interpreterFamily(executable)) {
    return { executable, options: rest, scriptArguments: [] };
  }
  const script = locate(rest[index], program);
  if (!isFile(script)) throw new UserError(missingFile("script", script));
  return { executable, options: rest.slice(0, index), script, scriptArguments: rest.slice(index + 1) };
}

function scriptCommand(script: string, scriptArguments: readonly string[]): Command {
  if (!isFile(script)) {
    const words = basename(script).split(/\s+/);
    const advice = words.length > 1 ? `; no shell is used, so write a command as a list: [${words.join(", ")}]` : "";
    throw new UserError(missingFile("script", script) + advice);
  }
  const head = readHead(script);
  const [executable = interpreterOf(script), ...options] = shebangWords(head);
  if (executable !== undefined) return { executable, options, script, scriptArguments };

  // A text file with no #! line is refused, because the system would run it as a shell script.
  if (!head.includes("\0")) {
    throw new UserError(
      `cannot tell what runs ${script}; give it a #! line, or write [INTERPRETER, ${basename(script)}]`,
    );
  }
  if (!isExecutable(script)) throw new UserError(`${script} is not executable; run chmod +x on it`);
  return { executable: script, options: scriptArguments, scriptArguments: [] };
}

/**
 * Returns the words of the command in a #! line. A simple `env` at the start is left out, so that the host looks up the
 * interpreter in the same way as it does for a command without `env`.
 */
function shebangWords(head: string): string[] {
  const words = /^#!(.*)/.exec(head)?.[1].match(/\S+/g) ?? [];
  if (basename(words[0] ?? "") !== "env") return words;
  const command = words.slice(words[1] === "-S" ? 2 : 1);
  return command.some((word) => /["'\\$]/.test(word)) || /^-|=/.test(command[0] ?? "")
    ? [words[0] as string, `-S${command.join(" ")}`]
    : command;
}

function readHead(file: string): string {
  const head = Buffer.alloc(HEAD_BYTES);
  try {
    const descriptor = openSync(file, "r");
    const length = readSync(descriptor, head);
    closeSync(descriptor);
    return new TextDecoder().decode(head.subarray(0, length));
  } catch (error) {
    throw new UserError(`cannot read the script: ${(error as Error).message}`);
  }
}
