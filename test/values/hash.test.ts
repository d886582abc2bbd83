import assert from "node:assert/strict";
import fc from "fast-check";
import t from "tap";
import { encodeRows } from "../../src/values/encode.ts";
import { hashKeys, taskForHash } from "../../src/values/hash.ts";
import { rowsFor } from "../../src/values/transcode.ts";
import { CODECS, check, hex, scanned, tuples } from "./support.ts";

const hashes = (codec, list) => [...hashKeys(scanned(codec, list, "classic"), [0])];

function reversed(item) {
  if (item instanceof Map) return new Map([...item].reverse().map(([key, inner]) => [key, reversed(inner)]));
  return Array.isArray(item) ? item.map(reversed) : item;
}

t.test("hashes never change", async (t) => {
  const list = '[null,false,true,0,-1,9223372036854775807,1.5,NaN,"","é",[],[1,"a"],{},{"a":1}]';
  t.same(
    hashes("json", list),
    [
      847222172, -297217479, 453303807, -1682219009, -123842377, -1347572119, -959567192, -1491677677, -1321914727,
      -707968003, -1669570924, 1387465734, -137689100, -1858771646,
    ],
  );
  t.same([...hashKeys(encodeRows([["a", 1n]], "msgpack"), [1, 0])], [-1099297166]);
});

t.test("a hash depends on neither codec, escapes nor the order of keys", async (t) => {
  const property = fc.property(tuples, (tuples) => {
    const columns = tuples[0].map((_, column) => column);
    const expected = hashKeys(encodeRows(tuples, "msgpack"), columns);
    for (const codec of CODECS) {
      const rows = encodeRows(reversed(tuples), codec);
      const escaped = rowsFor(rows, { codec, protocol: "batch", escape: ["bytes", "map", "number"] });
      assert.deepEqual([hashKeys(rows, columns), hashKeys(escaped, columns)], [expected, expected]);
    }
  });
  check(t, property);
});

t.test("every spelling of a key hashes alike", async (t) => {
  const groups = [
    ['[1, 1.0,10e-1,{"$polybolt":["int","1"]}]', "95 01 cd0001 d30000000000000001 ca3f800000 cb3ff0000000000000"],
    ["[0,-0,0.0,-0.0]", "92 00 cb8000000000000000"],
    ["[-2,-2.0]", "94 fe d0fe d1fffe d3fffffffffffffffe"],
    ["[9223372036854775808,9.223372036854775808e18]", "91 cf8000000000000000"],
    ['["é/😀","\\u00E9\\/\\ud83d\\ude00"]', "92 a7c3a92ff09f9880 d907c3a92ff09f9880"],
    ['[{"1":2},{"1":0,"1":2.0}]', "91 81 01 02"],
  ];
  for (const [json, msgpack] of groups) {
    t.equal(new Set([...hashes("json", json), ...hashes("msgpack", hex(msgpack))]).size, 1, json);
  }
});

t.test("a text of any length hashes alike whatever follows it, and however it is quoted", async (t) => {
  const texts = Array.from({ length: 50 }, (_, length) => "0123456789".repeat(5).slice(0, length));
  const expected = [
    ...hashKeys(
      encodeRows(
        texts.map((text) => [text]),
        "msgpack",
      ),
      [0],
    ),
  ];
  t.equal(new Set(expected).size, texts.length);
  for (const codec of CODECS)
    t.same(
      texts.map((text) => hashKeys(encodeRows([[text]], codec), [0])[0]),
      expected,
    );
  t.same(hashes("json", JSON.stringify(texts)), expected);
  t.same(hashes("json", JSON.stringify(texts, null, 1)), expected);
  t.same(hashes("json", JSON.stringify(texts).replace(/9"/g, '\\u0039"')), expected);
});

t.test("keys in a pattern spread evenly over a few tasks", async (t) => {
  const patterns = [
    (n) => BigInt(n * 840),
    (n) => 2n ** 62n + BigInt(n),
    (n) => `user-${n}`,
    (n) => `${n} and then more than one block`,
    (n) => `more than one block and then ${n}`,
    (n) => n + 0.5,
    (n) => [n, n],
  ];
  for (const pattern of patterns) {
    const keys = Array.from({ length: 4000 }, (_, n) => [pattern(n)]);
    const all = hashKeys(encodeRows(keys, "msgpack"), [0]);
    for (const tasks of [2, 3, 8]) {
      const shares = new Array(tasks).fill(0);
      for (const hash of all) shares[taskForHash(hash, tasks)] += tasks / keys.length;
      t.ok(Math.max(...shares) < 1.15, `${pattern} over ${tasks}`);
    }
  }
});
