import fc from "fast-check";
import t from "tap";
import { parseExact, stringifyExact } from "../src/classic/exact-json.ts";
import { classicTuple, start, tuples } from "./host.ts";

t.jobs = 2;
const escaped = (kind, content) => ({ $polybolt: [kind, content] });
const echo = `process(tuple) {
  const value = tuple.get("value");
  this.emit([value, value?.constructor.name ?? "null"], { stream: "pairs" });
}`;

// Each case has the value that the host sends, the class that the bolt sees, and the value that comes back under
// msgpack if that is different.
const cases = [
  [escaped("float", "1.0"), "Float"],
  [escaped("float", "-0.0"), "Number"],
  [escaped("float", "NaN"), "Number"],
  [escaped("float", "1e+300"), "Number"],
  [escaped("int", "9223372036854775807"), "BigInt", 2n ** 63n - 1n],
  [escaped("bytes", "AP8="), "Buffer", Buffer.of(0, 255)],
  [escaped("map", ["$polybolt", escaped("float", "2.0")]), "Object"],
  [escaped("map", ["2", 1, "1", 2]), "Map", { 2: 1, 1: 2 }],
  [[{ toJSON: 1, constructor: 0.5 }, {}, [], null], "Array"],
  [`\ufeff${"long".repeat(50)}`, "String"],
  [2 ** 40, "Number", 2n ** 40n],
];

for (const codec of ["json", "msgpack"]) {
  t.test(`${codec}: values come back exact`, async (t) => {
    const host = await start(t, codec, "Bolt", echo);
    const { values } = await host.ask(tuples(cases.map(([sent]) => sent)));
    t.strictSame(
      values,
      cases.flatMap(([sent, kind, packed = sent]) => [codec === "json" ? sent : packed, kind]),
    );
  });
}

t.test("classic: values come back as they were written", async (t) => {
  const host = await start(t, "classic", "Bolt", echo);
  const plain = '1.0,-0.0,1e+300,123456789012345678901234567890,{"2":1,"1":{"__proto__":[]}},"\\\\\\"é"';
  host.send(JSON.stringify(classicTuple("1", "@")).replace('"@"', `[${plain},NaN]`));
  await host.read();
  t.match(host.lastFrame, `"tuple":[[${plain},{"$polybolt":["float","NaN"]}],"Array"]`);
});

t.test("emit copies what it takes, and names what it refuses", async (t) => {
  const mistakes = {
    "[new Date()]": /"subject" cannot emit on stream "default": field "value" holds an instance of Date/,
    "[{ a: [undefined] }]": /holds undefined/,
    "[2n ** 63n]": /beyond 64 bits/,
    '["\\ud800"]': /not valid Unicode/,
    "[new Map([[1.5, 1]])]": /neither text nor an integer/,
    "[((list) => (list[0] = list))([])]": /contains itself/,
    "[1, 2]": /got 2 values for the fields \[value\]/,
    '[1], { stream: "nope" }': /"nope": the stream is not declared \(declared: default, pairs\)/,
    '"a"': /takes an array/,
  };
  const calls = Object.keys(mistakes).map((args) => `() => this.emit(${args})`);
  const host = await start(
    t,
    "msgpack",
    "Bolt",
    `process(tuple) { [${calls}][tuple.get("value")](); }
    finish() { const bytes = Uint8Array.of(1), list = [bytes]; this.emit([list]); bytes[0] = 2; list.push(3); }`,
  );
  const { fails } = await host.ask(tuples([...calls.keys()]));
  t.match(
    fails.map(({ error }) => error),
    Object.values(mistakes),
  );
  t.strictSame((await host.ask({ command: "finish" })).values, [[Buffer.of(1)]]);
});

t.test("the exact parser reads any JSON, and refuses what is not", async (t) => {
  const survives = (value) => {
    const text = JSON.stringify(value);
    return JSON.stringify(JSON.parse(stringifyExact(parseExact(JSON.stringify(value, null, 1))))) === text;
  };
  t.doesNotThrow(() => fc.assert(fc.property(fc.jsonValue({ stringUnit: "binary" }), survives), { seed: 1 }));
  for (const text of ["", "[1 2]", '{"a"}', "[1,]", '"open', "nope"]) t.throws(() => parseExact(text), SyntaxError);
});
