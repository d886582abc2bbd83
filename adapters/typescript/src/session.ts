import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isatty } from "node:tty";
import { type Codec, chooseCodec } from "./batch/codecs.ts";
import { Profile } from "./batch/profile.ts";
import type { Request } from "./batch/requests.ts";
import type { Bolt } from "./bolt.ts";
import { ClassicLink, classicFrames } from "./classic/classic-link.ts";
import { parsePlain } from "./classic/exact-json.ts";
import { fileWritesDone } from "./io/file-writes.ts";
import { Inbox } from "./io/inbox.ts";
import { beginClosing, guardStdio, writeToHost } from "./io/stdio-guard.ts";
import type { Conf, Context } from "./link.ts";
import type { Session } from "./runner.ts";
import type { Spout } from "./spout.ts";
import { attempt, traceback } from "./traceback.ts";

/** A component, and what it is. */
export type Player = { role: "bolt"; component: Bolt<unknown> } | { role: "spout"; component: Spout };

interface Handshake {
  conf: Conf;
  context: Context;
  pidDir?: string;
  polybolt?: { versions?: number[]; codecs?: string[]; features?: string[]; concurrency?: number; profile?: boolean };
}

let underTest = false;

/** From now on `run` does nothing, so that a test can import a component's file. */
export function disableRun(): void {
  underTest = true;
}

export function runSession(player: Player): void {
  // A test may import the harness after the component.
  queueMicrotask(() => underTest || serveAndExit(player));
}

/** Serves the host on stdin and stdout, and ends the process afterwards, whatever timers and sockets are open. */
function serveAndExit(player: Player): void {
  if (isatty(0)) {
    const advice = "Name this file under `run:` in a topology, then start it with `polybolt run topology.yaml`.";
    console.error(`This is a polybolt ${player.role}. ${advice}`);
    process.exit(2);
  }
  guardStdio();
  serve(player)
    .catch(traceback)
    .then(async (error) => {
      if (error !== undefined) console.error(error);
      await fileWritesDone();
      process.exit(error === undefined ? 0 : 1);
    });
}

/** Returns the traceback if `close` throws. */
async function serve(player: Player): Promise<string | undefined> {
  const inbox = new Inbox();
  const frame = await inbox.first(classicFrames());
  if (frame === undefined) return undefined;
  const { conf, context, pidDir, polybolt: offer } = parsePlain(frame) as unknown as Handshake;
  const codec = offer?.versions?.includes(1) ? chooseCodec(offer.codecs ?? []) : undefined;

  if (pidDir) writeFileSync(join(pidDir, String(process.pid)), "");

  const session: Session = {
    conf,
    context,
    stateIsSaved: codec !== undefined && offer?.features?.includes("state") === true,
    sendsMetrics: codec !== undefined || conf["polybolt.metrics"] !== false,
    concurrency: (codec && offer?.concurrency) ?? 1,
    now: () => Date.now() / 1000,
    write: writeToHost,
    taskIds: () => inbox.taskIds(),
  };
  const served = codec
    ? serveBatch(player, session, inbox, codec, offer?.profile)
    : serveClassic(player, session, inbox);
  await Promise.race([served, inbox.stranded]);
  beginClosing();
  return attempt(() => player.component.close?.());
}

async function serveClassic(player: Player, session: Session, inbox: Inbox): Promise<void> {
  new ClassicLink().send({ pid: process.pid });
  await (await import("./classic/classic-driver.ts")).serveClassic(player, session, inbox);
}

async function serveBatch(
  player: Player,
  session: Session,
  inbox: Inbox,
  codec: Codec,
  profiled = false,
): Promise<void> {
  // The classes that users extend lead here, and the driver needs those classes.
  const { acceptance, BatchDriver } = await import("./batch/batch-driver.ts");
  const driver = await BatchDriver.start(player, session, codec, profiled ? new Profile() : undefined);
  // If the component exits in the middle of a batch, the host still learns which inputs were finished.
  process.once("exit", () => driver.link.flush());
  // A service manager signals the host and its children together, and the host then needs them to drain.
  process.on("SIGTERM", () => driver.handler.interrupt?.(false));
  inbox.ended.then(() => driver.handler.interrupt?.(true));
  new ClassicLink().send({ pid: process.pid, polybolt: acceptance(player, codec, session) });

  inbox.decodeWith((bytes) => driver.decode(bytes));
  await inbox.serve((request: Request) => driver.answer(request));
  await driver.handler.drain?.();
}
