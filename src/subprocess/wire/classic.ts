import type { Emit, Traits } from "../../model/task.ts";
import type { Link } from "./driver.ts";
import { passEmit } from "./emits.ts";
import { classicFrame, encode } from "./encode.ts";
import { FLAG, INTEGER, type Message, TEXT } from "./message.ts";

export function classicTraits({ codec }: Link): Traits {
  return { protocol: "classic", codec, hasFlush: false, hasFinish: false };
}

export function writeClassic({ codec, pipe }: Link, message: object): void {
  pipe.write(classicFrame(codec, [encode(codec, message)]));
}

/**
 * Passes a classic emit to the engine. It then sends the child the ids of the receiving tasks, unless the emit is
 * direct or the child said that it does not need them.
 */
export function passClassicEmit(link: Link, message: Message, tracking: Pick<Emit, "anchors" | "replay" | "id">): void {
  const { anchors, replay, id } = tracking;
  const stream = message.optional("stream", TEXT) ?? "default";
  const directTask = message.optional("task", INTEGER) || undefined;
  const needTaskIds = (message.optional("need_task_ids", FLAG) ?? true) && directTask === undefined;
  const tasks = passEmit(link, { stream, directTask, needTaskIds, anchors, replay, id }, message.values(), 1);
  if (needTaskIds) writeClassic(link, tasks);
}
