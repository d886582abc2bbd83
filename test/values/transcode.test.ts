import assert from "node:assert/strict";
import fc from "fast-check";
import { Unpackr } from "msgpackr";
import t from "tap";
import { decodeRow, plainRow } from "../../src/values/decode.ts";
import { displayRows, rowJson } from "../../src/values/display.ts";
import { encodeRows } from "../../src/values/encode.ts";
import { sliceRows } from "../../src/values/rows.ts";
import { rowsFor } from "../../src/values/transcode.ts";
import { asciiJson, asList, CODECS, check, eachRow, hex, ordered, scan, scanned, tuples } from "./support.ts";

const codec = fc.constantFrom(...CODECS);
const reader = fc.record({
  codec,
  protocol: fc.constantFrom("batch", "classic"),
  escape: fc.subarray(["bytes", "map", "number"]),
});
const unpackr = new Unpackr({ mapsAsObjects: false, int64AsType: "bigint" });

function received(rows, codec, protocol, ...asked) {
  const list = asList(rowsFor(rows, { codec, protocol, escape: asked }));
  return codec === "json" ? list.toString() : unpackr.unpack(list);
}

t.test("values stay exact through any chain of readers", async (t) => {
  const property = fc.property(tuples, codec, fc.array(reader, { maxLength: 3 }), (tuples, codec, readers) => {
    const rows = readers.reduce(rowsFor, encodeRows(tuples, codec));
    assert.deepEqual(ordered(eachRow(rows, decodeRow)), ordered(tuples));
    const again = scan(rows.codec, asList(rows));
    assert.equal(again.refused, undefined);
    assert.equal(again.flags & ~rows.flags, 0);
  });
  check(t, property, 600);
});

function unescaped(item) {
  if (Array.isArray(item)) return item.map(unescaped);
  if (typeof item === "number") return Number.isInteger(item) ? BigInt(item) : item;
  if (typeof item !== "object" || item === null) return item;
  if (!item.$polybolt) return new Map(Object.entries(item).map(([key, inner]) => [key, unescaped(inner)]));
  const [kind, content] = item.$polybolt;
  if (kind === "bytes") return Buffer.from(content, "base64");
  if (kind !== "map") return kind === "int" ? BigInt(content) : Number(content);
  return new Map(content.flatMap((key, i) => (i % 2 ? [] : [[key, unescaped(content[i + 1])]])));
}

t.test("a reader that asks for escapes gets exact values from JSON.parse", async (t) => {
  const property = fc.property(tuples, codec, (tuples, codec) => {
    const list = JSON.parse(received(encodeRows(tuples, codec), "json", "batch", "map", "number"));
    assert.deepEqual(ordered(unescaped(list)), ordered(tuples.flat()));
  });
  check(t, property);
});

t.test("msgpackr reads from transcoded JSON what JSON.parse reads from the original", async (t) => {
  const objects = new Unpackr({ useRecords: false, int64AsType: "number" });
  const leaf = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.maxSafeInteger(),
    fc.double({ min: 1e-9, max: 1e9, noNaN: true }),
  );
  const record = fc.dictionary(fc.stringMatching(/^[a-zé]+$/), fc.array(leaf), { maxKeys: 20, size: "max" });
  const property = fc.property(fc.array(fc.oneof(leaf, record), { maxLength: 4 }), (list) => {
    const text = asciiJson(list, 1);
    const rows = rowsFor(scanned("json", text), { codec: "msgpack", protocol: "batch", escape: [] });
    assert.deepEqual(objects.unpack(asList(rows)), JSON.parse(text));
  });
  check(t, property, 100);
});

t.test("long text and containers get their wider heads", async (t) => {
  for (const length of [15, 16, 31, 32, 255, 256, 65535, 65536]) {
    const list = ["x".repeat(length), new Array(length).fill(1)];
    t.equal(JSON.stringify(received(scanned("json", JSON.stringify(list)), "msgpack", "batch")), JSON.stringify(list));
  }
});

t.test("rows that are fit are not copied", async (t) => {
  for (const codec of CODECS) {
    const rows = encodeRows([["a", 1.0, 2n ** 62n, new Map(), Buffer.from("hi")]], codec);
    t.equal(rowsFor(rows, { codec, protocol: "batch", escape: [] }), rows);
    const plain = encodeRows([["a", 0.1 + 0.2, 1.05, 7n, new Map([["k", []]])]], codec);
    t.equal(rowsFor(plain, { codec, protocol: "batch", escape: ["bytes", "map", "number"] }), plain);
  }
});

t.test("what only a classic child may write", async (t) => {
  const rows = scanned("json", "[NaN,[-Infinity],18446744073709551615,1180591620717411303424]", "classic");
  const beyond = new Map([["$polybolt", ["int", "1180591620717411303424"]]]);
  t.equal(rowsFor(rows, { codec: "json", protocol: "classic", escape: [] }), rows);
  t.strictSame(received(rows, "msgpack", "classic"), [Number.NaN, [-Infinity], 2n ** 64n - 1n, beyond]);
  t.strictSame(JSON.parse(received(rows, "json", "batch")), [
    { $polybolt: ["float", "NaN"] },
    [{ $polybolt: ["float", "-Infinity"] }],
    { $polybolt: ["int", "18446744073709551615"] },
    { $polybolt: ["int", "1180591620717411303424"] },
  ]);
});

t.test("a classic reader gets no escape that it can do without", async (t) => {
  const rows = scanned(
    "json",
    '[{"$polybolt":["bytes","aGk="]},{"$polybolt":["map",["1",{"$polybolt":["float","1"]}]]}]',
  );
  t.strictSame(received(rows, "msgpack", "classic"), [Buffer.from("hi"), new Map([["1", 1]])]);
  t.equal(received(rows, "json", "classic"), '[{"$polybolt":["bytes","aGk="]},{"1":1.0}]');
});

t.test("unusual spellings", async (t) => {
  t.strictSame(received(scanned("msgpack", hex("91 81 07 01")), "msgpack", "batch"), [new Map([["7", 1]])]);
  t.equal(received(scanned("json", '[{"$polybolt":["map",[7,1]]},-0]'), "json", "batch"), '[{"7":1},0]');
  t.equal(received(scanned("msgpack", hex("92 ca3f800000 ca3dcccccd")), "json", "batch"), "[1.0,0.10000000149011612]");
  t.strictSame(JSON.parse(received(scanned("json", "[1e2,0.99999999999999999999]"), "json", "batch", "number")), [
    { $polybolt: ["float", "100.0"] },
    { $polybolt: ["float", "1.0"] },
  ]);
  t.equal(rowJson(scanned("json", '[{"a":1,"b":2,"a":3}]'), 0), '[{"a":3,"b":2}]');
});

t.test("plain rows are ordinary JavaScript", async (t) => {
  const row = plainRow(scanned("json", '[[7,9007199254740993,{"__proto__":1}]]'), 0);
  t.strictSame(row, [[7, 9007199254740993n, JSON.parse('{"__proto__":1}')]]);
});

t.test("rows are shown exactly, and alike from either codec", async (t) => {
  const row = [2n ** 63n - 1n, 1.0, -0.0, new Map(), "é\x1b\x7f\x9b\xa0", Buffer.from("hi")];
  t.equal(
    rowJson(encodeRows([row], "msgpack"), 0),
    '[9223372036854775807,1.0,-0.0,{},"é\\u001b\\u007f\\u009b\xa0",{"$polybolt":["bytes","aGk="]}]',
  );
  const property = fc.property(tuples, reader, (tuples, reader) => {
    const shown = displayRows(rowsFor(encodeRows(tuples, "json"), reader));
    const lines = eachRow(shown, (rows, index) => asList(sliceRows(rows, index, index + 1)).toString());
    assert.deepEqual(lines, eachRow(encodeRows(tuples, "msgpack"), rowJson));
  });
  check(t, property);
});
