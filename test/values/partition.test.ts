import assert from "node:assert/strict";
import fc from "fast-check";
import t from "tap";
import { decodeRow } from "../../src/values/decode.ts";
import { encodeRows } from "../../src/values/encode.ts";
import { copyRows, partitionRows } from "../../src/values/partition.ts";
import { byteSize, sliceRows } from "../../src/values/rows.ts";
import { CODECS, check, eachRow, tuples } from "./support.ts";

const codec = fc.constantFrom(...CODECS);

t.test("each row reaches its bucket in order, with its tag", async (t) => {
  const choices = fc.array(fc.nat(2), { minLength: 5, maxLength: 5 });
  const property = fc.property(tuples, codec, choices, (tuples, codec, buckets) => {
    const rows = sliceRows(encodeRows([tuples[0], ...tuples], codec), 1, tuples.length + 1);
    const tags = Int32Array.from(tuples.keys());
    const parts = partitionRows(rows, Int32Array.from(buckets), 3, tags);
    const found = parts.map((part) => part && [[...part.tags], eachRow(part.rows, decodeRow), part.rows.flags]);
    const expected = [0, 1, 2].map((bucket) => {
      const own = [...tags].filter((row) => buckets[row] === bucket);
      return own.length > 0 ? [own, own.map((row) => tuples[row]), rows.flags] : undefined;
    });
    assert.deepEqual(found, expected);
  });
  check(t, property);
});

t.test("a copy holds its own bytes and no others", async (t) => {
  const property = fc.property(tuples, codec, (tuples, codec) => {
    const copy = copyRows(encodeRows(tuples, codec), 1, tuples.length);
    assert.deepEqual(eachRow(copy, decodeRow), tuples.slice(1));
    assert.equal(copy.bytes.buffer.byteLength, byteSize(copy));
  });
  check(t, property, 100);
});
