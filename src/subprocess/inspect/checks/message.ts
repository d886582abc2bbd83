import { toPlain, type Value, type ValueMap } from "../decode/value.ts";

export type Role = "spout" | "bolt";

/** The keys that a message may have. The types can be trusted only after the message has passed its schema. */
export interface Message {
  readonly command?: string;
  readonly id?: unknown;
  readonly ids?: number[];
  readonly stream?: string;
  readonly task?: number;
  readonly count?: number;
  readonly tuple?: Value[];
  readonly values?: Value[];
  readonly anchors?: string | (string | number | number[] | null)[];
  readonly counts?: number[];
  readonly need_task_ids?: boolean;
  readonly replay?: string;
  readonly entries?: (string | null)[];
  readonly more?: boolean;
  readonly stateful?: boolean;
  readonly timer_in?: number;
  readonly error?: string;
  readonly event_time?: number;
  readonly on_event_time?: object;
  readonly max_time?: number;
  readonly reason?: string;
  readonly times?: number[];
  readonly late?: number;
  readonly output_watermark?: number;
  readonly reset?: boolean;
  readonly context?: { readonly "stream->outputfields"?: Record<string, string[]> };
  readonly pid?: number;
  readonly polybolt?: Partial<Offer & Acceptance>;
}

export interface Offer {
  readonly versions: number[];
  readonly codecs: string[];
  readonly role: Role;
  readonly features: string[];
  readonly concurrency: number;
}

export interface Acceptance {
  readonly version: number;
  readonly codec: string;
  readonly role: Role;
  readonly hooks: string[];
  readonly features: string[];
  readonly escape: ("bytes" | "map" | "number")[];
}

/** Converts a message to ordinary JavaScript data, except for the values of its tuples, which stay exact. */
export function plainMessage(exact: ValueMap): Message {
  return Object.fromEntries(
    [...exact].map(([key, value]) => {
      const holdsTuples = (key === "tuple" || key === "values") && Array.isArray(value);
      return [key, holdsTuples ? value : toPlain(value)];
    }),
  );
}

export function* idsIn(ranges: readonly number[]): Generator<number> {
  for (let i = 0; i < ranges.length; i += 2) {
    for (let offset = 0; offset < ranges[i + 1]; offset++) yield ranges[i] + offset;
  }
}

export function classicAnchors({ anchors }: Message): string[] {
  return [anchors ?? []].flat() as string[];
}

export function wantsTaskIds(protocol: "classic" | "batch", emit: Message): boolean {
  return !emit.task && (emit.need_task_ids ?? protocol === "classic");
}
