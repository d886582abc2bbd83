import assert from "node:assert/strict";
import fc from "fast-check";
import { Packr } from "msgpackr";
import t from "tap";
import { encode } from "../../src/subprocess/wire/encode.ts";
import { Float } from "../../src/values/float.ts";
import { readPlain } from "../../src/values/msgpack/plain.ts";
import { check } from "./support.ts";

const library = new Packr({ useRecords: false, int64AsType: "number" });

const integer = fc.oneof(fc.integer({ min: -300, max: 70_000 }), fc.integer(), fc.maxSafeInteger());
const text = fc.string({ unit: "grapheme", maxLength: 150, size: "max" });
const scalar = fc.oneof(integer, text, fc.constantFrom(null, true, false, 0.25));
const list = fc.oneof(fc.array(integer, { maxLength: 20, size: "max" }), fc.array(fc.oneof(scalar, fc.array(integer))));
const value = fc.oneof(scalar, list, fc.record({ command: text, ids: list }, { noNullPrototype: true }));

t.test("the host's own values mean to msgpackr what they mean to the host", async (t) => {
  const property = fc.property(value, (value) => {
    assert.deepEqual(library.unpack(encode("msgpack", value)), value);
    const padded = Buffer.concat([Buffer.of(0), library.pack(value), Buffer.of(0)]);
    assert.deepEqual(readPlain(padded, 1, padded.length - 1), value);
  });
  check(t, property);
});

t.test("an id beyond 32 bits stays an integer", async (t) => {
  t.equal(encode("msgpack", 2 ** 32).toString("hex"), "cf0000000100000000");
});

t.test("config values keep their type, and are escaped where a tuple's would be", async (t) => {
  t.equal(encode("msgpack", new Float(1)).toString("hex"), "cb3ff0000000000000");
  t.equal(encode("msgpack", 2n ** 60n + 1n).toString("hex"), "cf1000000000000001");
  t.strictSame(library.unpack(encode("msgpack", 2n ** 63n)), { $polybolt: ["int", "9223372036854775808"] });
  t.strictSame(library.unpack(encode("msgpack", { $polybolt: [1] })), { $polybolt: ["map", ["$polybolt", [1]]] });
});
