import { createRequire } from "node:module";
import type { ByteQueue } from "../io/byte-queue.ts";
import { escapeBytes, escapeFloat, escapeInteger, escapeMap } from "../values/escapes.ts";
import type { Dialect } from "../values/snapshot.ts";

const FRAME_MARK = 0xc1;
const HEADER_BYTES = 5;

export interface Codec {
  readonly name: string;
  readonly dialect: Dialect;
  /** Removes the next frame from the queue and returns its body. Returns undefined until all of it has arrived. */
  takeBody(bytes: ByteQueue): Buffer | undefined;
  decode(body: Buffer): unknown;
  /** Returns the message as a complete frame, ready to write. */
  encode(message: object): Uint8Array;
}

/**
 * Returns the first offered codec that is available. JSON and msgpack are about equally fast in Node, so the host's
 * order of preference decides.
 */
export function chooseCodec(offered: readonly string[]): Codec | undefined {
  for (const name of offered) {
    const codec = name === "json" ? json : name === "msgpack" && loadMsgpack();
    if (codec) return codec;
  }
  return undefined;
}

export const json: Codec = {
  name: "json",
  dialect: {
    hugeIntegers: false,
    integer: (integer) => (typeof integer === "bigint" ? escapeInteger(integer) : integer),
    float: escapeFloat,
    bytes: escapeBytes,
    map: escapeMap,
  },
  takeBody: (bytes) => bytes.takeLine(),
  decode: (body) => JSON.parse(body.toString()),
  encode: (message) => Buffer.from(`${JSON.stringify(message)}\n`),
};

function loadMsgpack(): Codec | undefined {
  let msgpackr: typeof import("msgpackr");
  try {
    msgpackr = createRequire(import.meta.url)("msgpackr");
  } catch {
    return undefined;
  }
  // Without its native addon, msgpackr drops a U+FEFF from the start of a long text. JSON is used in that case.
  if (!msgpackr.isNativeAccelerationEnabled) return undefined;
  // `int64AsType: "number"` loses nothing, because the host escapes any integer that a number cannot hold.
  const packr = new msgpackr.Packr({
    useRecords: false,
    variableMapSize: true,
    useToJSON: false,
    int64AsType: "number",
  });
  let bodyLength: number | undefined;
  return {
    name: "msgpack",
    dialect: {
      hugeIntegers: false,
      // msgpackr would write a number beyond 32 bits as a float. It writes a bigint as an integer.
      integer: BigInt,
      float: escapeFloat,
      bytes: (bytes) => Buffer.from(bytes),
      map: (map) => map,
    },
    takeBody(bytes) {
      bodyLength ??= bytes.take(HEADER_BYTES)?.readUInt32BE(1);
      const body = bodyLength === undefined ? undefined : bytes.take(bodyLength);
      if (body) bodyLength = undefined;
      return body;
    },
    decode: (body) => packr.unpack(body),
    encode(message) {
      const frame = packr.pack(message, msgpackr.RESERVE_START_SPACE | HEADER_BYTES);
      frame[0] = FRAME_MARK;
      frame.writeUInt32BE(frame.length - HEADER_BYTES, 1);
      return frame;
    },
  };
}
