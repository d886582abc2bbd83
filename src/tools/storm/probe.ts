import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { taskIds } from "../../model/task-ids.ts";
import type { Component, Program, Topology } from "../../model/topology.ts";
import { resolveLaunch } from "../../subprocess/process/launch.ts";
import { ClassicJsonFraming } from "../../subprocess/wire/frames/classic-json.ts";
import { FrameReader } from "../../subprocess/wire/frames/frame-reader.ts";
import { type Acceptance, createHandshake, readAcceptance } from "../../subprocess/wire/handshake.ts";

const KEPT_STDERR = 2000;

/**
 * Starts a program, reads its answer to the handshake, and ends it. A program that speaks the batch protocol has run
 * none of its hooks by then. Returns what the program accepted of the batch protocol, or undefined if it speaks only
 * the classic protocol. The message of a thrown error continues a sentence that starts with the component's name.
 */
export async function probe(
  topology: Topology,
  component: Component,
  program: Program,
): Promise<Acceptance | undefined> {
  if (program.protocol === "classic" || program.serializer === "msgpack") return undefined;
  const { argv, cwd, env } = resolveLaunch(program, topology.secrets.variables);
  const pidDir = mkdtempSync(join(tmpdir(), "polybolt-pids-"));
  const taskId = taskIds(topology).get(component.name)?.[0] as number;
  const { frame, offer } = createHandshake({ topology, component, taskId, pidDir }, { ...program, codec: "json" });
  const child = spawn(argv[0], argv.slice(1), { cwd, env, detached: true });
  const { startupMs } = component;
  let timer: NodeJS.Timeout | undefined;
  let stderr = "";
  try {
    return await new Promise((resolve, reject) => {
      const reader = new FrameReader(new ClassicJsonFraming(), {
        message: (reply) => {
          reader.stop();
          resolve(readAcceptance(reply, offer));
        },
        strayOutput: (bytes) => {
          const text = JSON.stringify(bytes.toString().slice(0, 80));
          if (bytes.toString().trim()) throw new Error(`prints ${text} as it loads, which ends a worker; use stderr`);
        },
        emptyFrame: () => {},
      });
      child.stdout.on("data", (chunk) => {
        try {
          reader.push(chunk);
        } catch (error) {
          reject(error);
        }
      });
      child.stderr.setEncoding("utf8").on("data", (text) => {
        stderr = (stderr + text).slice(-KEPT_STDERR);
      });
      child.on("error", (error) => reject(new Error(`could not be started: ${error.message}`)));
      child.on("close", () => reject(new Error(`ended before its handshake; mend it first\n${stderr.trimEnd()}`)));
      timer = setTimeout(() => reject(new Error(`gave no handshake in ${startupMs / 1000}s`)), startupMs);
      child.stdin.on("error", () => {}).write(Buffer.concat(frame));
    });
  } finally {
    clearTimeout(timer);
    killGroup(child.pid);
    rmSync(pidDir, { recursive: true, force: true, maxRetries: 3 });
  }
}

function killGroup(leader: number | undefined): void {
  try {
    if (leader !== undefined) process.kill(-leader, "SIGKILL");
  } catch {
    // The program has already ended.
  }
}
