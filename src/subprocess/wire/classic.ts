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

/** Passes on a classic emit, and replies with its task ids unless the child said that it would not read them. */
export function passClassicEmit(link: Link, message: Message, tracking: Pick<Emit, "anchors" | "replay" | "id">): void {
  const { anchors, replay, id } = tracking;
  const stream = message.optional("stream", TEXT) ?? "default";
  const directTask = message.optional("task", INTEGER) || undefined;
  const needTaskIds = (message.optional("need_task_ids", FLAG) ?? true) && directTask === undefined;
  const tasks = passEmit(link, { stream, directTask, needTaskIds, anchors, replay, id }, message.values(), 1);
  if (needTaskIds) writeClassic(link, tasks);
}
