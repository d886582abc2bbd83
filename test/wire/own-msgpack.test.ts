import assert from "node:assert/strict";
import fc from "fast-check";
import { Packr } from "msgpackr";
import t from "tap";
import { encode } from "../../src/subprocess/wire/encode.ts";
import { unpackOwn } from "../../src/subprocess/wire/own-msgpack.ts";
import { check } from "../values/support.ts";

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
    assert.deepEqual(unpackOwn(padded, 1, padded.length - 1), value);
  });
  check(t, property);
});

t.test("an id beyond 32 bits stays an integer", async (t) => {
  t.equal(encode("msgpack", 2 ** 32).toString("hex"), "cf0000000100000000");
});
