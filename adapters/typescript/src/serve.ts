import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isatty } from "node:tty";
import { acceptance, BatchServer } from "./batch/batch-server.ts";
import { type Codec, chooseCodec } from "./batch/codecs.ts";
import { Profile } from "./batch/profile.ts";
import type { Request } from "./batch/requests.ts";
import { ClassicOutbox, classicFrames } from "./classic/classic-outbox.ts";
import { parsePlain } from "./classic/exact-json.ts";
import type { Conf, Context } from "./context.ts";
import type { Connection } from "./driver.ts";
import type { ComponentWithRole } from "./hooks.ts";
import { Channel } from "./io/channel.ts";
import { fileWritesDone } from "./io/file-writes.ts";
import { beginClosing, guardStdio } from "./io/stdio-guard.ts";
import { attempt, traceback } from "./traceback.ts";

interface Handshake {
  conf: Conf;
  context: Context;
  pidDir?: string;
  polybolt?: {
    versions?: number[];
    codecs?: string[];
    features?: string[];
    concurrency?: number;
    profile?: boolean;
    timezone?: string;
  };
}

let underTest = false;

/** Makes `run` do nothing from now on, so that a test can import a component's file. */
export function disableRun(): void {
  underTest = true;
}

export function runComponent(subject: ComponentWithRole): void {
  // Wait for a microtask, because a test may import the component first and the harness second. Importing the harness
  // disables `run`.
  queueMicrotask(() => underTest || serveAndExit(subject));
}

/** Serves the host on stdin and stdout. Afterwards it ends the process, even if timers or sockets are still open. */
function serveAndExit(subject: ComponentWithRole): void {
  if (isatty(0)) {
    const advice = "Name this file under `run:` in a topology, then start it with `polybolt run topology.yaml`.";
    console.error(`This is a polybolt ${subject.role}. ${advice}`);
    process.exit(2);
  }
  guardStdio();
  serve(subject)
    .catch(traceback)
    .then(async (error) => {
      if (error !== undefined) console.error(error);
      await fileWritesDone();
      process.exit(error === undefined ? 0 : 1);
    });
}

/** Serves the host until the pipe closes, then calls `close`. Returns the traceback if `close` throws. */
async function serve(subject: ComponentWithRole): Promise<string | undefined> {
  const channel = new Channel();
  const frame = await channel.first(classicFrames());
  if (frame === undefined) return undefined;
  const { conf, context, pidDir, polybolt: offer } = parsePlain(frame) as unknown as Handshake;
  const codec = offer?.versions?.includes(1) ? chooseCodec(offer.codecs ?? []) : undefined;

  if (pidDir) writeFileSync(join(pidDir, String(process.pid)), "");

  const isOffered = (feature: string) => codec !== undefined && offer?.features?.includes(feature) === true;
  const connection: Connection = {
    conf,
    context,
    stateIsSaved: isOffered("state"),
    hasEventTimeFeature: isOffered("state") && isOffered("event-time"),
    timezone: offer?.timezone,
    sendsMetrics: codec !== undefined || conf["polybolt.metrics"] !== false,
    concurrency: (codec && offer?.concurrency) ?? 1,
    now: () => Date.now() / 1000,
    write: channel.write,
    taskIds: () => channel.taskIds(),
  };
  const served = codec
    ? serveBatch(subject, connection, channel, codec, offer?.profile)
    : serveClassic(subject, connection, channel);
  await Promise.race([served, channel.endedWhileAsking]);
  beginClosing();
  return attempt(() => subject.component.close?.());
}

async function serveClassic(subject: ComponentWithRole, connection: Connection, channel: Channel): Promise<void> {
  new ClassicOutbox().send({ pid: process.pid });
  await (await import("./classic/classic-server.ts")).serveClassic(subject, connection, channel);
}

async function serveBatch(
  subject: ComponentWithRole,
  connection: Connection,
  channel: Channel,
  codec: Codec,
  profiled = false,
): Promise<void> {
  const server = await BatchServer.start(subject, connection, codec, profiled ? new Profile() : undefined);
  // If the component exits in the middle of a batch, the host still learns which inputs were finished.
  process.once("exit", () => server.outbox.flush());
  // SIGTERM does not end the process, and only interrupts a waiting spout. A service manager signals the host and its
  // tasks at the same time, and the host still needs the tasks to finish the tuples in flight.
  process.on("SIGTERM", () => server.handler.interrupt?.(false));
  channel.ended.then(() => server.handler.interrupt?.(true));
  new ClassicOutbox().send({ pid: process.pid, polybolt: acceptance(subject, codec, connection) });

  channel.decodeWith((bytes) => server.decode(bytes));
  await channel.serve((request: Request) => server.answer(request));
  await server.handler.drain?.();
}
