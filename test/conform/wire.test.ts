import fc from "fast-check";
import { pack, unpack } from "msgpackr";
import t from "tap";
import { escapeValue, unescapeValue } from "../../src/subprocess/inspect/decode/escapes.ts";
import { FrameReader, writeFrame } from "../../src/subprocess/inspect/decode/frames.ts";
import { JsonText } from "../../src/subprocess/inspect/decode/json.ts";
import { MsgpackValue, writeMsgpack } from "../../src/subprocess/inspect/decode/msgpack.ts";
import { fromPlain, same } from "../../src/subprocess/inspect/decode/value.ts";

const FRAMINGS = ["classic-json", "classic-msgpack", "batch-json", "batch-msgpack"];
const text = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("$polybolt", "\nend\n", "\\", "0"));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      fc.constant(null),
      fc.boolean(),
      fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
      fc.double(),
      text,
      fc.uint8Array(),
    ),
    fc.array(tie("value"), { maxLength: 4 }),
    fc.array(fc.tuple(text, tie("value")), { maxLength: 3 }).map((entries) => new Map(entries)),
  ),
}));

for (const framing of FRAMINGS) {
  t.test(`${framing} carries any value exactly, wherever the bytes are cut`, async (t) => {
    const carries = (values, unusual, escaping, step) => {
      const wanted = new Set(["bytes", "non-finite", escaping]);
      const frames = values.map((item) => writeFrame(framing, new Map([["v", escapeValue(item, wanted)]]), unusual));
      const bytes = Buffer.concat(frames);
      const reader = new FrameReader(framing);
      const read = [];
      for (let at = 0; at < bytes.length; at += step) {
        reader.push(bytes.subarray(at, at + step));
        for (let frame = reader.next(); frame; frame = reader.next()) read.push(unescapeValue(frame.value.get("v")));
      }
      return same(read, values);
    };
    const escaping = fc.constantFrom("bytes", "map", "number", "all");
    const property = fc.property(
      fc.array(value, { maxLength: 3 }),
      fc.boolean(),
      escaping,
      fc.integer({ min: 1, max: 40 }),
      carries,
    );
    t.doesNotThrow(() => fc.assert(property, { seed: 7, numRuns: 150 }));
  });
}

t.test("its msgpack agrees with a library's", async (t) => {
  const data = [null, true, 0, -1, -33, 200, -200, 70_000, -70_000, 0.5, "é", "x".repeat(300), Array(20).fill(1)];
  t.strictSame(unpack(writeMsgpack(fromPlain(data))), data);
  t.ok(same(new MsgpackValue(pack(data)).value, fromPlain(data)));
});

t.test("same tells apart what the value model does", async (t) => {
  const pairs = [
    "[1,1.0]",
    "[0.0,-0.0]",
    "[{},[]]",
    '[{"a":1,"b":1},{"b":1,"a":1}]',
    "[9007199254740992,9007199254740993]",
  ];
  for (const pair of pairs) t.notOk(same(...new JsonText(pair).value), pair);
});

t.test("sloppy JSON is refused", async (t) => {
  for (const sloppy of ["", "[1,]", "[1 2]", "{a:1}", "{'a':1}", "01", '"a\nb"', '"a', "[1", "{} {}"]) {
    t.throws(() => new JsonText(sloppy), SyntaxError, JSON.stringify(sloppy));
  }
});
