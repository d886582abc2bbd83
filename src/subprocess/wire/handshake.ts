import { taskIds } from "../../model/task-ids.ts";
import type { Component, Grouping, Program, Topology } from "../../model/topology.ts";
import type { Codec } from "../../values/rows.ts";
import type { Reader } from "../../values/transcode.ts";
import { classicFrame, encode, type Pieces } from "./encode.ts";
import { ProtocolFault } from "./fault.ts";
import type { FieldType, Message } from "./message.ts";
import { END_LINE_FOR_JSON_READERS } from "./mismatch.ts";

const BATCH_VERSION = 1;
const ESCAPES: Reader["escape"] = ["bytes", "map", "number"];

/** Says which task of which topology a child process runs. The handshake is built from it. */
export interface Identity {
  readonly topology: Topology;
  readonly component: Component;
  readonly taskId: number;
  readonly pidDir: string;
  /** The task ids of every component. It is given if a bolt's parallelism has changed since the topology was read. */
  readonly layout?: ReadonlyMap<string, readonly number[]>;
  /** If true, the child is asked to report how much time it spends in the user's code and in the codec. */
  readonly profile?: boolean | undefined;
  /** Returns the stored entries that the task's state starts with. */
  stored?(): Iterable<readonly [string, string]>;
}

export interface Offer {
  readonly versions: readonly number[];
  readonly codecs: readonly Codec[];
  readonly role: Component["role"];
  readonly features: readonly string[];
  readonly timezone?: string;
  readonly concurrency?: number;
  readonly profile?: boolean;
}

export interface Acceptance {
  readonly codec: Codec;
  readonly hooks: readonly string[];
  readonly features: readonly string[];
  readonly escape: Reader["escape"];
}

/** The handshake that the host sends as its first frame, and what the host needs to check the child's reply. */
export interface Handshake {
  readonly codec: Codec;
  readonly offer: Offer | undefined;
  /** The batch codec that the user asked for. */
  readonly wanted: Codec | undefined;
  readonly frame: Pieces;
  readonly stored?: Identity["stored"];
}

export function createHandshake(identity: Identity, program: Program): Handshake {
  const codec = program.serializer;
  const offer = offerFor(identity, program);
  const message = {
    conf: conf(identity),
    pidDir: identity.pidDir,
    context: context(identity),
    ...(offer && { polybolt: offer }),
    ...(codec === "msgpack" && END_LINE_FOR_JSON_READERS),
  };
  return {
    codec,
    offer,
    wanted: program.codec,
    stored: identity.stored,
    frame: classicFrame(codec, [encode(codec, message)]),
  };
}

function offerFor({ component, profile }: Identity, program: Program): Offer | undefined {
  if (program.protocol === "classic" || program.serializer === "msgpack") return undefined;
  // JSON is always offered. Otherwise an adapter that has no msgpack library would fall back to the classic protocol,
  // in which `finish` is never called.
  const codecs: Codec[] = program.codec === "json" ? ["json"] : ["msgpack", "json"];
  return {
    versions: [BATCH_VERSION],
    codecs,
    role: component.role,
    ...(component.role === "bolt"
      ? { features: ["state", "event-time"], timezone: component.timezone }
      : { features: ["state"] }),
    ...(component.role === "bolt" && component.concurrency > 1 && { concurrency: component.concurrency }),
    ...(profile && { profile }),
  };
}

/**
 * Reads and checks the child's answer to the offer of the batch protocol. Returns undefined if the child did not accept
 * the offer, and so speaks the classic protocol.
 */
export function readAcceptance(reply: Message, offer: Offer | undefined): Acceptance | undefined {
  const accepted = reply.optional("polybolt", ACCEPTANCE);
  if (!accepted) return undefined;
  const refuse = (why: string) => new ProtocolFault(`${why}: ${reply.quoted()}`, { fatal: true });
  if (!offer) throw refuse("accepted the batch protocol, which was not offered");
  if (!offer.versions.some((version) => version === accepted.version)) {
    throw refuse(`chose a version of the batch protocol that was not offered (${offer.versions.join(", ")})`);
  }
  const codec = offer.codecs.find((offered) => offered === accepted.codec);
  if (!codec) throw refuse(`chose a codec that was not offered (${offer.codecs.join(", ")})`);
  if (accepted.role !== offer.role) {
    const other = offer.role === "bolt" ? "spout" : "bolt";
    if (accepted.role !== other) throw refuse("named neither spout nor bolt as its role");
    const advice = `move it to \`${other}s:\`, or run another program`;
    throw new ProtocolFault(`is a ${other}, but is listed under \`${offer.role}s:\`; ${advice}`, { fatal: true });
  }
  return {
    codec,
    hooks: accepted.hooks ?? [],
    features: accepted.features ?? [],
    escape: ESCAPES.filter((entry) => accepted.escape?.includes(entry)),
  };
}

/** Throws if a bolt has a setting that its child does not support, because the child would silently ignore it. */
export function checkFeatures(component: Component, accepted: Acceptance | undefined): void {
  if (component.role !== "bolt") return;
  const lacks = (feature: string) => !accepted?.features.includes(feature);
  if (component.concurrency > 1 && lacks("concurrency")) {
    throw new ProtocolFault('cannot run several calls at once; remove "concurrency" and raise "parallelism" instead', {
      fatal: true,
    });
  }
  if (component.batch && lacks("process_many")) {
    throw new ProtocolFault('has "batch" set, but does not define process_many, or is not on the batch protocol', {
      fatal: true,
    });
  }
}

type Reply = Partial<Record<"version" | "codec" | "role", unknown> & Record<"hooks" | "features" | "escape", string[]>>;

const ACCEPTANCE: FieldType<Reply> = {
  name: "a map, with lists for `hooks`, `features` and `escape`",
  fits: (value): value is Reply =>
    typeof value === "object" &&
    [(value as Reply).hooks, (value as Reply).features, (value as Reply).escape].every((list) =>
      Array.isArray(list ?? []),
    ),
};

function conf({ topology, component }: Identity): object {
  const settings =
    component.role === "bolt"
      ? {
          "topology.message.timeout.secs": component.timeoutMs / 1000,
          "topology.tick.tuple.freq.secs": component.tickMs === undefined ? null : component.tickMs / 1000,
          "topology.max.spout.pending": component.config["topology.max.spout.pending"] ?? null,
        }
      : {
          "topology.message.timeout.secs":
            component.config["topology.message.timeout.secs"] ?? longestTimeout(topology),
          "topology.max.spout.pending": component.maxPending ?? null,
        };
  return {
    "topology.name": topology.name,
    ...component.config,
    "topology.subprocess.timeout.secs": component.livenessMs / 1000,
    ...settings,
  };
}

/**
 * Returns the longest timeout of any bolt, in seconds. Spouts are told this value, because they have no timeout of
 * their own.
 */
function longestTimeout({ bolts }: Topology): number | null {
  return bolts.length === 0 ? null : Math.max(...bolts.map((bolt) => bolt.timeoutMs)) / 1000;
}

function context({ topology, component, taskId, layout = taskIds(topology) }: Identity): object {
  const inputs = component.role === "bolt" ? component.inputs : [];
  const sources = [...topology.spouts, ...topology.bolts].filter(({ name }) =>
    inputs.some(({ from }) => from === name),
  );
  const subscriptions = topology.bolts.flatMap((bolt) =>
    bolt.inputs.filter(({ from }) => from === component.name).map((input) => ({ ...input, target: bolt.name })),
  );
  return {
    taskid: taskId,
    componentid: component.name,
    "task->component": Object.fromEntries([...layout].flatMap(([name, ids]) => ids.map((id) => [id, name]))),
    streams: [...component.outputs.keys()],
    "stream->outputfields": Object.fromEntries(component.outputs),
    "stream->target->grouping": groupings(
      subscriptions.map(({ stream, target, grouping }) => [stream, target, grouping]),
    ),
    "source->stream->grouping": groupings(inputs.map(({ from, stream, grouping }) => [from, stream, grouping])),
    "source->stream->fields": Object.fromEntries(
      sources.map(({ name, outputs }) => [name, Object.fromEntries(outputs)]),
    ),
  };
}

function groupings(edges: readonly [outer: string, inner: string, Grouping][]): object {
  const nested: Record<string, object> = Object.create(null);
  for (const [outer, inner, grouping] of edges) nested[outer] = { ...nested[outer], [inner]: stormGrouping(grouping) };
  return nested;
}

function stormGrouping(grouping: Grouping): object {
  switch (grouping.type) {
    case "fields":
      return { type: "FIELDS", fields: grouping.fields };
    case "global":
      return { type: "FIELDS", fields: [] };
    case "partial-key":
    case "custom":
      return { type: "CUSTOM_SERIALIZED" };
    default:
      return { type: grouping.type.toUpperCase().replaceAll("-", "_") };
  }
}
