// Writes the archives in 9afe244/ with a built checkout of that commit. README.md says how to run it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { packagePath } from "../../src/base/package-root.ts";
import { EVENTS, GROUPED_VALUES, jsonLines, LANGUAGES, ORDERS, orderLine, REMINDERS, valueLine } from "./inputs.ts";

const PROJECT = packagePath("test/released-stores/project");
const ARCHIVES = packagePath("test/released-stores/9afe244");
const CLI = resolve(process.argv[2], "dist/cli.js");

/** A temporary copy of the project, in which the released host runs one topology. */
class Folder {
  readonly dir = mkdtempSync(join(tmpdir(), "store-"));
  readonly env: Record<string, string> = { BROKEN: "1", PYTHONDONTWRITEBYTECODE: "1" };

  constructor(private readonly topology: string) {
    cpSync(PROJECT, this.dir, { recursive: true });
  }

  append(name: string, text: string): void {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    appendFileSync(this.path(name), text);
  }

  path(name: string): string {
    return join(this.dir, name);
  }

  /** Runs the topology until the condition holds, and then sends the host this signal. */
  async run(signal: NodeJS.Signals, isReached: () => boolean, ...flags: string[]): Promise<void> {
    const options = { cwd: this.dir, env: { ...process.env, ...this.env } };
    const args = [CLI, "run", `${this.topology}.yaml`, "--log-level=warn", ...flags];
    const host = spawn(process.execPath, args, { ...options, stdio: ["ignore", "ignore", "inherit"] });
    const ended = once(host, "exit");
    do {
      await setTimeout(2000);
      if (host.exitCode !== null) throw new Error(`the run in ${this.dir} ended too soon`);
    } while (!isReached());
    host.kill(signal);
    await ended;
  }

  checkpoint() {
    return JSON.parse(this.query("state")).checkpoint ?? { tasks: [], watermarks: {} };
  }

  letterCount(): number {
    return this.query("dead-letters", "list").split("\n").length - 1;
  }

  /** Whether the checkpoint has a position at the end of this input file. */
  hasRead(name: string): boolean {
    return JSON.stringify(this.checkpoint().tasks).includes(` size=${statSync(this.path(name)).size} `);
  }

  /** Packs all that the runs added to the project, except for what only a living host uses. */
  pack(name: string): void {
    const added = readdirSync(this.dir).filter((file) => !readdirSync(PROJECT).includes(file));
    const flags = ["--owner=0", "--group=0", "--numeric-owner", "--exclude=*.sock", "--exclude=*-lock"];
    execFileSync("tar", ["-czf", join(ARCHIVES, `${name}.tar.gz`), ...flags, ...added], { cwd: this.dir });
    rmSync(this.dir, { recursive: true });
  }

  private query(...command: string[]): string {
    const options = { cwd: this.dir, env: { ...process.env, ...this.env }, stdio: "pipe" as const };
    return execFileSync(process.execPath, [CLI, ...command, `${this.topology}.yaml`, "--json"], options).toString();
  }
}

async function writeStateful(language: string, script: string): Promise<void> {
  const folder = new Folder("stateful");
  const append = (part: "before" | "after") => {
    folder.append("events.jsonl", jsonLines(EVENTS[part]));
    folder.append("reminders.jsonl", jsonLines(REMINDERS[part]));
    folder.append("orders.jsonl", ORDERS[part].map(orderLine).join(""));
  };
  const results = () => readFileSync(folder.path("results.jsonl"), "utf8");

  folder.append("reminders.jsonl", jsonLines([{ key: "soon", at: Math.floor(Date.now() / 1000) + 600.5 }]));
  append("before");
  Object.assign(folder.env, { SCRIPT: script, LAST_NUMBER: "3" });
  const hasWatermarks = () => Object.values(folder.checkpoint().watermarks).filter(Boolean).length === 4;
  const hasReadAll = () => ["events", "reminders", "orders"].every((name) => folder.hasRead(`${name}.jsonl`));
  await folder.run("SIGINT", () => hasWatermarks() && hasReadAll() && results().includes('"amount":3,'));

  // The numbers 4 and 5 fail. They come in a run of their own, because roots that wait hold the watermark back.
  folder.env.LAST_NUMBER = "5";
  await folder.run("SIGKILL", () => folder.checkpoint().retrying === 2);

  // A host can be killed after its sink has written and before its checkpoint is stored. That moment is too short to
  // hit, so the sink writes on, and then the earlier checkpoint is put back.
  const store = folder.path(".polybolt/stateful/store.mdb");
  const stored = readFileSync(store);
  append("after");
  await folder.run("SIGKILL", () => results().includes('"late"'));
  writeFileSync(store, stored);
  folder.pack(language);
}

async function writeSetAside(): Promise<void> {
  const folder = new Folder("set-aside");
  folder.append("values.jsonl", [...GROUPED_VALUES, '"unlucky"', '"alarming"'].map(valueLine).join(""));
  await folder.run("SIGINT", () => folder.hasRead("values.jsonl") && folder.letterCount() === 2);
  // The second run starts over, and reads more. So its checkpoint gives other counts than the one that it sets aside.
  folder.append("values.jsonl", GROUPED_VALUES.map(valueLine).join(""));
  await folder.run("SIGINT", () => folder.hasRead("values.jsonl"), "--fresh");
  folder.pack("set-aside");
}

async function writeStateless(): Promise<void> {
  const folder = new Folder("stateless");
  folder.append("in/a.csv", "id,name\n1,Ada\n2,too,many\n");
  folder.append("in/b.csv", '\ufeffName;Id\r\n"two\nlines";3\r\nżółw;4\r\n');
  await folder.run("SIGINT", () => folder.hasRead("in/a.csv") && folder.checkpoint().tasks[0].keys === 2);
  folder.pack("stateless");
}

mkdirSync(ARCHIVES, { recursive: true });
await Promise.all([
  ...Object.entries(LANGUAGES).map(([language, { script }]) => writeStateful(language, script)),
  writeSetAside(),
  writeStateless(),
]);
