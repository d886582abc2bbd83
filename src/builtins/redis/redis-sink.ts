import type { TaskEvents, TuplesRequest } from "../../model/task.ts";
import { decodeValue } from "../../values/decode.ts";
import { displayRows } from "../../values/display.ts";
import { OPEN_MAP, QUOTE } from "../../values/json/tokens.ts";
import type { Rows } from "../../values/rows.ts";
import type { Builtin, BuiltinContext } from "../builtin.ts";
import { StoringSink } from "../database/storing-sink.ts";
import { checkRange } from "../web/option-checks.ts";
import { type Argument, checkRedis, REDIS_OPTIONS, type RedisConnection, redisAt } from "./connection.ts";

/**
 * A script that adds a whole batch or none of it, since a full server refuses only a script's first write. Its
 * arguments are the length to trim the stream to (0 for none), the number of fields, the fields' names, and then the
 * values, row after row.
 */
const ADD_BATCH = `
redis.call('XLEN', KEYS[1])
local width, entry = tonumber(ARGV[2]), {}
for column = 1, width do entry[2 * column - 1] = ARGV[2 + column] end
for row = 2 + width, #ARGV - 1, width do
  for column = 1, width do entry[2 * column] = ARGV[row + column] end
  redis.call('XADD', KEYS[1], '*', unpack(entry))
end
if ARGV[1] ~= '0' and #ARGV > 2 + width then redis.call('XTRIM', KEYS[1], 'MAXLEN', '~', ARGV[1], 'LIMIT', 0) end`;

export const redisSink: Builtin = {
  name: "redis",
  role: "bolt",
  description: "Adds each tuple to a [Redis stream](redis-and-postgres.md#writing-a-stream) as an entry.",
  guarantee:
    "A tuple is acked when Redis has added its entry, so each tuple is added at least once. The entry survives a " +
    "crash of the server if the server has the setting `appendfsync always`.",
  options: {
    ...REDIS_OPTIONS,
    values: {
      type: "string",
      choices: ["text", "json"],
      description: "Whether text and bytes are written as they are, or every value as JSON.",
      default: "text",
    },
    max_length: {
      type: "integer",
      description: "Trim the stream to about this many entries, even if they are unread.",
    },
  },
  fields: [],
  maxParallelism: 64,
  check: (options) => [
    ...checkRedis(options),
    ...(options.max_length === undefined ? [] : checkRange(options, "max_length", 1, Number.MAX_SAFE_INTEGER)),
  ],
  start: (context, events) => new AddingSink(context, events),
};

class AddingSink extends StoringSink<RedisConnection> {
  constructor(context: BuiltinContext, events: TaskEvents) {
    super(context, events, redisAt(context.options));
  }

  /** Sends an empty batch, which shows whether the user may run scripts and whether the key is a stream. */
  protected async prepare(connection: RedisConnection): Promise<void> {
    await connection.send(this.commandFor(["field"]));
  }

  protected async store({ id, count, origin, parts }: TuplesRequest): Promise<void> {
    if (origin.fields.length === 0) return this.refuse(id, count, "an entry needs a field, and this tuple has none");
    const command = this.commandFor(origin.fields);
    const cellAt = this.context.options.values === "json" ? jsonAt : textAt;
    for (const rows of parts.map(displayRows)) {
      for (let index = 0; index < rows.count * rows.width; index++) command.push(cellAt(rows, index));
    }
    await this.write(id, count, async (connection) => void (await connection.send(command)));
  }

  private commandFor(fields: readonly string[]): Argument[] {
    const { stream, max_length: maxLength = 0 } = this.context.options;
    return ["EVAL", ADD_BATCH, 1, stream as string, maxLength as number, fields.length, ...fields];
  }
}

function jsonAt({ bytes, offsets }: Rows, index: number): string {
  return bytes.toString("utf8", offsets[index], offsets[index + 1] - 1);
}

function textAt(rows: Rows, index: number): string | Buffer {
  const first = rows.bytes[rows.offsets[index]];
  const value = first === QUOTE || (first === OPEN_MAP && rows.flags !== 0) ? decodeValue(rows, index) : undefined;
  if (typeof value === "string") return value;
  return value instanceof Uint8Array ? Buffer.from(value) : jsonAt(rows, index);
}
