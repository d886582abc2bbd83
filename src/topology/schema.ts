import { MAX_PARALLELISM } from "../model/limits.ts";
import { DURATION_PATTERN, MAX_DURATION_MS } from "./duration.ts";

/** The part of JSON Schema that the topology's schema uses. */
export interface Schema {
  readonly type?: string | readonly string[];
  /** Describes a valid value. Error messages put it after the word "expected", as in "expected a path". */
  readonly title?: string;
  readonly description?: string;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | false;
  readonly items?: Schema;
  readonly enum?: readonly string[];
  readonly pattern?: string;
  readonly [keyword: string]: unknown;
}

/** Maps each polybolt setting that Storm also has to Storm's config key for it. Storm's durations are in seconds. */
export const STORM_KEYS = {
  tick: "topology.tick.tuple.freq.secs",
  timeout: "topology.message.timeout.secs",
  liveness: "topology.subprocess.timeout.secs",
  max_pending: "topology.max.spout.pending",
} as const;

const text = (title: string, pattern: string): Schema => ({ type: "string", title, pattern });
const choice = (...values: string[]): Schema => ({ type: "string", title: values.join(" or "), enum: values });
const list = (title: string, items: Schema): Schema => ({ type: "array", title, items });
const map = (title: string, propertyNames: Schema, additionalProperties: Schema): Schema => ({
  type: "object",
  title,
  propertyNames,
  additionalProperties,
});
const record = (title: string, properties: Record<string, Schema>): Schema => ({
  type: "object",
  title,
  properties,
  additionalProperties: false,
});
const count = (maximum: number): Schema => ({
  type: "integer",
  title: `a whole number from 1 to ${maximum}`,
  minimum: 1,
  maximum,
});
const about = (description: string, schema: Schema): Schema => ({ description, ...schema });

const CONTROLS = "\\u0000-\\u001f\\u007f-\\u009f";
const anyText = text("text", "^[^\\u0000]*$");
const path = text("a path", "^[^\\u0000]+$");
const duration = text("a duration such as 250ms or 5s", DURATION_PATTERN.source);
const topologyName = text(
  "a name that can be a folder's: at most 60 characters, no slashes and no dot at the start",
  `^(?!\\.)[^/\\\\${CONTROLS}]{1,60}$`,
);
const name = text(
  'a name of at most 200 characters with no slashes, which is not a number and does not start with "__"',
  `^(?!__|\\d+$)[^/\\\\${CONTROLS}]{1,200}$`,
);
const streamName = text('a stream name that does not start with "__"', `^(?!__)[^${CONTROLS}]+$`);
const fields = {
  ...list("a list of field names, such as [word, count]", text("a field name", `^[^${CONTROLS}]+$`)),
  uniqueItems: true,
};
const flag: Schema = { type: "boolean", title: "true or false" };
const pending = count(1_000_000_000);
const stormSeconds: Schema = {
  type: ["number", "null"],
  title: `a number of seconds from 0.001 to ${MAX_DURATION_MS / 1000}`,
  minimum: 0.001,
  maximum: MAX_DURATION_MS / 1000,
};

const commonSettings = {
  config: about("Free-form values, handed to components as Storm's `conf`. A component's overlay the topology's.", {
    type: "object",
    title: "a map of keys to values",
    properties: {
      [STORM_KEYS.tick]: about("Storm's name for `tick`, in seconds.", stormSeconds),
      [STORM_KEYS.timeout]: about("Storm's name for `timeout`, in seconds.", stormSeconds),
      [STORM_KEYS.liveness]: about("Storm's name for `liveness`, in seconds.", stormSeconds),
      [STORM_KEYS.max_pending]: about("Storm's name for `max_pending`.", { ...pending, type: ["integer", "null"] }),
    },
  }),
  liveness: about("How long a task that owes an answer may stay silent. Defaults to its `timeout`.", duration),
  startup: about("How long a task may take to load and prepare. Default 5m.", duration),
  protocol: about("With `classic`, programs are not offered the batch protocol.", choice("batch", "classic")),
  codec: about(
    "`json` rules msgpack out; `msgpack` warns of a program that lacks it. By default msgpack, then JSON.",
    choice("json", "msgpack"),
  ),
};

const spoutSettings = {
  max_pending: about("The most unfinished roots that one spout task may have.", pending),
  attempts: about("Tries per root before it becomes a dead letter. Default 3.", count(1_000_000)),
};

const boltSettings = {
  tick: about("The interval between a bolt's ticks. By default there are none.", duration),
  idle_input: about("How long an input may be silent before event time moves on without it. Default 1m.", duration),
  idle_advance: about("Let event time follow the clock once all inputs have been silent for `idle_input`.", flag),
  max_future: about(
    "How far an event time may be ahead of the clock before its tuple is a dead letter. Default 1h.",
    text("a duration such as 1h, or none", `^none$|${DURATION_PATTERN.source}`),
  ),
  timezone: about("The zone of event times that name none, such as Europe/Berlin. Default UTC.", anyText),
  timeout: about("How long a task may hold a tuple before the tuple fails. Default 30s.", duration),
};

const componentKeys = {
  run: about("A script, started by its #! line or extension, or a program and its arguments. No shell is used.", {
    ...path,
    type: ["string", "array"],
    title: "a script's path, or a list such as [python3, count.py]",
    items: anyText,
    minItems: 1,
  }),
  use: about("The name of a built-in, in place of `run`.", { type: "string", title: "the name of a built-in" }),
  with: about("The built-in's options.", { type: "object", title: "a map of options" }),
  outputs: about("The field names of the `default` stream, or a map from stream names to field names.", {
    ...fields,
    ...map("a list of field names, such as [word, count], or a map of streams to such lists", streamName, fields),
    type: ["array", "object"],
  }),
  parallelism: about("The number of tasks, one process each. Default 1.", count(MAX_PARALLELISM)),
  env: about(
    "Extra environment variables for the program.",
    map("a map of variables to text", text('a variable name with no "="', "^[^=\\u0000]+$"), anyText),
  ),
  cwd: about("The program's working folder. Defaults to the topology file's.", path),
  serializer: about("`msgpack` for a program that speaks msgpack from its first byte.", choice("json", "msgpack")),
  ...commonSettings,
};

const input = record("an input such as { from: lines }", {
  from: about("The component to read from.", { type: "string", title: "a component's name" }),
  stream: about("Which of its streams to read. Default `default`.", { type: "string", title: "a stream's name" }),
  grouping: about("Which task gets each tuple. Default `shuffle`.", {
    ...choice("shuffle", "fields", "all", "global", "none", "direct", "local-or-shuffle", "partial-key", "custom"),
    title: "the name of a grouping",
  }),
  fields: about("The key of a `fields` or `partial-key` grouping.", fields),
  module: about("The JavaScript file of a `custom` grouping.", path),
});

export const spoutSchema = record("a spout, with `run` or `use`", {
  ...componentKeys,
  ...spoutSettings,
  resumes: about("The spout never repeats itself, so a run can resume without its position.", flag),
  after: about(
    "Start only when these spouts have been read to their end, or have caught up, and their tuples are processed.",
    list("a list of spouts, such as [customers]", { type: "string", title: "a spout's name" }),
  ),
});

export const boltSchema = record("a bolt, with `inputs` and `run` or `use`", {
  ...componentKeys,
  inputs: about("The streams that this bolt reads.", list("a list such as [{ from: lines }]", input)),
  ...boltSettings,
  after_commit: about(
    "Get input only once it is committed, so that no rollback repeats this bolt's side effects.",
    flag,
  ),
  batch: about(
    "The batches of `process_many`.",
    record("a map such as { size: 500, wait: 1s }", {
      size: about("The most tuples in one call. By default it follows the bolt's speed.", count(1_000_000)),
      wait: about("How long to wait for that many. By default it never waits.", duration),
    }),
  ),
  concurrency: about("How many `process` calls one task runs at once, for slow I/O. Default 1.", count(10_000)),
});

/**
 * The schema of a topology after `${…}` has been substituted. It checks each key alone. Rules that involve several keys
 * are checked in code.
 */
export const topologySchema = record("a topology, with `spouts` and `bolts`", {
  $schema: about("Where an editor finds this schema.", anyText),
  name: about("Names the folder that runs keep their files in. Defaults to the file's name.", topologyName),
  checkpoint: about("The interval between checkpoints. Default 1s.", duration),
  incremental: about("Keep positions and state when a run completes, so that the next run reads only new input.", flag),
  spouts: about("The sources of tuples, by name.", map("a map of names to spouts", name, spoutSchema)),
  bolts: about("The processors of tuples, by name.", map("a map of names to bolts", name, boltSchema)),
  ...commonSettings,
  ...spoutSettings,
  ...boltSettings,
});

/**
 * Returns the schema of the value under the key or list index `step`, or undefined if `schema` does not describe it.
 */
export function childSchema(schema: Schema | undefined, step: string | number): Schema | undefined {
  if (typeof step === "number") return schema?.items;
  if (schema?.properties && Object.hasOwn(schema.properties, step)) return schema.properties[step];
  return schema?.additionalProperties || undefined;
}
