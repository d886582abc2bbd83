import fc from "fast-check";
import { scanValues } from "../../src/values/scan.ts";

export const CODECS = ["json", "msgpack"];

export function check(t, property, numRuns = 300) {
  fc.assert(property, { seed: 20240607, numRuns });
  t.pass("holds");
}

const text = fc.oneof(fc.string({ unit: "binary" }), fc.string({ maxLength: 300, size: "max" }));
const key = fc.oneof(text, fc.constantFrom("", "__proto__", "0", "-1", "\0a", "$polybolt", "a", "b"));
const scalar = fc.oneof(
  fc.constantFrom(null, true, false, 1.0, -0.0, 1e21, Number.NaN, Number.NEGATIVE_INFINITY, 2n ** 63n - 1n),
  fc.integer({ min: 0, max: 63 }).chain((bits) => fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits) - 1n)),
  fc.double(),
  fc.integer().map((cents) => cents / 100),
  text,
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
);

export const value = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    scalar,
    fc.array(tie("value"), { maxLength: 18 }),
    fc.array(fc.tuple(key, tie("value")), { maxLength: 4 }).map((entries) => new Map(entries)),
  ),
})).value;

export const tuples = fc
  .integer({ min: 1, max: 3 })
  .chain((width) => fc.array(fc.array(value, { minLength: width, maxLength: width }), { minLength: 1, maxLength: 5 }));

/** A form in which deep equality also compares the order of keys. */
export function ordered(item) {
  if (item instanceof Map) return { entries: [...item].map(ordered) };
  return Array.isArray(item) ? item.map(ordered) : item;
}

export function hex(digits) {
  return Buffer.from(digits.replaceAll(" ", ""), "hex");
}

export function scan(codec, list, protocol = "batch") {
  const bytes = Buffer.from(list);
  return { bytes, ...scanValues(codec, bytes, 0, bytes.length, protocol) };
}

/** A list on the wire, as rows of one value each. */
export function scanned(codec, list, protocol = "batch") {
  const { bytes, offsets, length, flags } = scan(codec, list, protocol);
  return { codec, bytes, offsets, width: 1, count: length, flags };
}

/** The values of some rows as the list that a frame would hold. */
export function asList(rows) {
  const values = rows.bytes.subarray(rows.offsets[0], rows.offsets.at(-1));
  if (rows.codec === "json") return Buffer.concat([Buffer.from("["), values.subarray(0, -1), Buffer.from("]")]);
  const head = hex("dd 00000000");
  head.writeUInt32BE(rows.count * rows.width, 1);
  return Buffer.concat([head, values]);
}

export function eachRow(rows, read) {
  return Array.from({ length: rows.count }, (_, index) => read(rows, index));
}

export function asciiJson(item, indent) {
  const escapeUnit = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(item, null, indent).replace(/[\u0080-\uffff]/g, escapeUnit);
}
