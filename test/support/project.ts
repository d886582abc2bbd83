import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import tap, { type Test } from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import type { Summary } from "../../src/model/summary.ts";
import { project as folderOf } from "../topology/project.ts";

/** Only a hang should reach this, however busy the machine is. */
const PATIENCE_MS = 300_000;
const POLL_MS = 20;

/** `python3` is the one that has msgpack and pystorm. */
const ENV = {
  ...process.env,
  PATH: `${packagePath(".tools/venv/bin")}${delimiter}${process.env.PATH}`,
  PYTHONDONTWRITEBYTECODE: "1",
};

export interface StartOptions {
  env?: Record<string, string>;
  /** All of standard input. Without it, `child.stdin` stays open. */
  input?: string | Buffer;
}

/** A temporary folder of files. A string loses its common indentation, and an object is written as JSON. */
export function project(t: Test, files: Record<string, string | Buffer | object>): Project {
  tap.setTimeout(PATIENCE_MS);
  t.setTimeout(PATIENCE_MS);
  const contents = Object.entries(files).map(([name, content]) => {
    if (Buffer.isBuffer(content)) return [name, content];
    return [name, typeof content === "string" ? dedent(content) : JSON.stringify(content, null, 2)];
  });
  return new Project(t, folderOf(t, Object.fromEntries(contents)));
}

export class Project {
  constructor(
    private readonly t: Test,
    readonly dir: string,
  ) {}

  path(name: string): string {
    return join(this.dir, name);
  }

  /** The file's text, which is empty while there is no such file. */
  read(name: string): string {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), "utf8") : "";
  }

  rows(name: string) {
    return jsonLines(this.read(name));
  }

  /** Starts `polybolt ARGS…` in the folder. */
  cli(args: string[], { env, input }: StartOptions = {}): Run {
    const child = spawn(process.execPath, [packagePath("dist/cli.js"), ...args], {
      cwd: this.dir,
      env: { ...ENV, ...env },
    });
    this.t.teardown(() => void child.kill("SIGKILL"));
    child.stdin.on("error", () => {});
    if (input !== undefined) child.stdin.end(input);
    return new Run(this, child);
  }

  /** Starts `polybolt run topology.yaml FLAGS…`. */
  start(flags: string[] = [], options?: StartOptions): Run {
    return this.cli(["run", "topology.yaml", "--summary", "summary.json", ...flags], options);
  }

  /** The same, to its end. */
  run(flags: string[] = [], options?: StartOptions): Promise<Run> {
    return this.start(flags, options).ended;
  }
}

export class Run {
  stdout = "";
  stderr = "";
  /** Set when the process has ended: its exit code, or the signal that killed it. */
  code: number | NodeJS.Signals | undefined;
  readonly ended: Promise<Run>;

  constructor(
    private readonly project: Project,
    readonly child: ChildProcess,
  ) {
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text) => {
        this[stream] += text;
      });
    }
    this.ended = once(child, "close").then(([code, signal]) => Object.assign(this, { code: code ?? signal }));
  }

  /** What `use: stdout` printed. */
  get rows() {
    return jsonLines(this.stdout);
  }

  get summary(): Summary {
    const text = this.project.read("summary.json");
    if (!text) throw new Error(`the run left no summary:\n${this.stderr}`);
    return JSON.parse(text);
  }

  /** Resolves with the first truthy result of `probe`, and rejects if the run ends without one. */
  async until<Result>(probe: () => Result): Promise<NonNullable<Result>> {
    for (;;) {
      const result = probe();
      if (result) return result;
      if (this.code !== undefined) throw new Error(`the run ended (${this.code}) before ${probe}:\n${this.stderr}`);
      await setTimeout(POLL_MS);
    }
  }

  logged(pattern: RegExp): Promise<RegExpMatchArray> {
    return this.until(() => this.stderr.match(pattern));
  }

  /** Waits for a file of the project to hold something, and gives its text. */
  written(name: string): Promise<string> {
    return this.until(() => this.project.read(name));
  }
}

/** Asserts how a run ended, and shows its log if that is not so. */
export function exited(t: Test, run: Run, code: number): void {
  t.equal(run.code, code, `exits ${code}`, { stderr: run.stderr });
}

/** A last line that is still being written is left out. */
function jsonLines(text: string) {
  return text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

/** Text that starts with a line break is an indented block of the test's source. */
export function dedent(text: string): string {
  const indent = text.match(/^\n( *)/)?.[1];
  return indent === undefined ? text : `${text.replaceAll(`\n${indent}`, "\n").trim()}\n`;
}
