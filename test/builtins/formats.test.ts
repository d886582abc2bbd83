import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import t from "tap";
import { EntryReader } from "../../src/builtins/redis/entry-reader.ts";
import { MessageDecoder } from "../../src/builtins/web/message-decoder.ts";
import { start } from "./harness.ts";

const dir = t.testdir();

async function read(name, content, fields, options = {}) {
  const path = join(dir, name);
  writeFileSync(path, content);
  const spout = start("spout", "file", { path, ...options }, { fields });
  const ending = await spout.readAll();
  return { ending, values: spout.values, refusals: spout.refusals.map(([, text]) => text.replace(/.*?: /, "")) };
}

async function written(name, tuples, fields, options = {}) {
  const path = join(dir, name);
  const sink = start("bolt", "file", { path, ...options }, { stateDir: dir });
  await sink.write(tuples, fields);
  return { ending: await sink.close(), text: readFileSync(path, "utf8") };
}

t.test("CSV as people save it gives the clean file's tuples", async (t) => {
  const clean = 'id,first_name,note\n1,Zoë,"a, ""b"""\n2,Al,5" nail\n';
  const saved = {
    clean,
    "CRLF and a BOM": `\ufeff${clean.replaceAll("\n", "\r\n")}`,
    "CR alone": clean.replaceAll("\n", "\r"),
    "no last line ending": clean.trimEnd(),
    "UTF-16 with tabs": Buffer.from('\ufeffid\tfirst_name\tnote\r\n1\tZoë\ta, "b"\r\n2\tAl\t5" nail', "utf16le"),
    "UTF-16, big-endian": Buffer.from(`\ufeff${clean}`, "utf16le").swap16(),
    semicolons: 'sep=;\nid;first_name;note\n1;Zoë;"a, ""b"""\n2;Al;5" nail\n',
    "a title and blank rows": `People,,\n\n${clean.replace("\n2", "\n,,\n\n  \n2")}\n`,
    "another spelling": clean.replace("id,first_name,note", "ID,First Name ,NOTE"),
    "spaces after commas": 'id, first_name, note\n1, Zoë, "a, ""b"""\n2, Al, 5" nail\n',
    "an empty last column": clean.replaceAll("\n", ",\n"),
    "joined files": clean.replace("\n2", "\nid,first_name,note\n2"),
    gzip: gzipSync(clean),
  };
  const expected = [
    ['a, "b"', "Zoë"],
    ['5" nail', "Al"],
  ];
  for (const [name, content] of Object.entries(saved)) {
    t.strictSame((await read("a.csv", content, ["note", "first_name"])).values, expected, name);
  }
  const western = await read("a.csv", Buffer.from("n\n\x80\xe9\n", "latin1"), ["n"], { encoding: "windows-1252" });
  t.strictSame(western.values, ["€é"]);
  t.strictSame((await read("a.csv", "Word,\n\nword,n\nword,1\n", ["word"])).values, ["word"]);
  t.strictSame((await read("a.csv", "1;2\n", ["a", "b"], { header: false })).values, [["1", "2"]]);
  t.strictSame((await read("a.csv", "a,b\n", ["line"])).values, ["a,b"]);
});

t.test("a CSV file that cannot be understood is refused with the cause", async (t) => {
  const cases = [
    ["a;c\n1;2\n", {}, /has no column "b"; the row most like a header is \["a","c"\]/],
    ["1,2\n".repeat(500), {}, /has no column "a", "b".*header: false/],
    ["a,B,B \n", {}, /columns 2 and 3 are both "b"/],
    ["1,2;3\n", { header: false }, /several delimiters .* set delimiter/],
    [Buffer.from("a,b,\xe9\n", "latin1"), {}, /line 1 is not valid UTF-8; set encoding/],
  ];
  for (const [content, options, description] of cases) {
    const { ending, values } = await read("a.csv", content, ["a", "b"], options);
    t.match(ending, { kind: "fatal", description });
    t.strictSame([values, ending.details], [[], ""]);
  }
});

t.test("a bad CSV record is refused alone, with its line", async (t) => {
  const content = 'a,b\n0,0\n1,"two\nlines"\n2\n3,"open\n4,"x"\n5,6,7\n8,"never\n9,9\n';
  const { values, refusals } = await read("a.csv", content, ["a", "b"]);
  t.strictSame(values, [["0", "0"], ["1", "two\nlines"], "2", '3,"open', ["4", "x"], "5,6,7", '8,"never', ["9", "9"]]);
  t.match(refusals, [/line 5 of .*a.csv has 1 cell, not 2/, /line 6 .* quote/, /line 8 .* 3 cells/, /line 9 .* quote/]);
});

t.test("with quoting off, a quote is an ordinary character", async (t) => {
  const texts = ['"Never again', "fine", 'he said so"', '"quoted" start', '""'];
  const content = `id\ttext\n${texts.map((text, id) => `${id}\t${text}\n`).join("")}`;
  t.strictSame((await read("a.tsv", content, ["text"], { quoting: false })).values, texts);
});

t.test("comment lines are skipped, but not inside a cell", async (t) => {
  const content = `${"# a,b\n".repeat(200)}b,a\n#,"open\n1,#2\n#\n# x,y\n"#3","4\n# kept"\n# the "end`;
  const { values, refusals } = await read("a.csv", content, ["b", "a"], { comment: "#" });
  t.strictSame(
    [values, refusals],
    [
      [
        ["1", "#2"],
        ["#3", "4\n# kept"],
      ],
      [],
    ],
  );
  const headless = await read("a.csv", "// x\n/1;2\n", ["a", "b"], { comment: "//", header: false });
  t.strictSame(headless.values, [["/1", "2"]]);
});

t.test("JSON lines stay exact, and a bad one is refused alone", async (t) => {
  const good = '{"x":[{}], "b" : 1.0,"\\u0061":9223372036854775807}\r\n\n';
  const bad = ["[1]", '{"a":1', '{"a":1,"b":}', '{"a":1,"b":2} x', '{"a":1}', '{"a":"\\ud800","b":2}'];
  const { values, refusals } = await read("a.jsonl", `${good}${bad.join("\n")}\n${good}`, ["a", "b"]);
  t.strictSame(values, [[2n ** 63n - 1n, 1], ...bad, [2n ** 63n - 1n, 1]]);
  t.match(refusals, [
    /line 3 of .*a.jsonl is not a JSON object/,
    /line 4 .* ends before/,
    /line 5 .* not valid JSON/,
    /line 6 .* more text/,
    /line 7 .* no key "b"/,
    /line 8 .* "a", text with a lone surrogate/,
  ]);
  t.strictSame((await read("a.jsonl", '{"a":1}', ["a", "b"], { allow_missing: true })).values, [[1n, null]]);
});

t.test("NaN and the infinities, as Python writes them, are floats in every JSON record", async (t) => {
  const content = '{"a": NaN, "b": [Infinity, {"c": -Infinity}]}\n{"a": NaN, "b": 18446744073709551616}\n';
  const { values, refusals } = await read("a.jsonl", content, ["a", "b"]);
  t.strictSame(values[0], [Number.NaN, [Infinity, new Map([["c", -Infinity]])]]);
  t.match(refusals, { length: 1, 0: /line 2 .* an integer beyond 64 bits/ });

  const entry = [Buffer.from("a"), Buffer.from("-Infinity")];
  t.strictSame(new EntryReader({ values: "json" }, ["a"]).read("1-0", entry), [-Infinity]);

  const component = { outputs: new Map([["default", ["message"]]]) };
  const written = [];
  new MessageDecoder({ options: { format: "json" }, component }).decode(
    { text: Buffer.from("NaN"), bounds: [0, 3] },
    { good: (rows) => written.push(rows.bytes.toString()), bad: (_index, reason) => written.push(reason) },
  );
  t.strictSame(written, ['{"$polybolt":["float","NaN"]},']);
});

t.test("CSV output keeps text as text, and has one header", async (t) => {
  const tuples = [
    ["=1+1", -5n],
    ["-2.5", null],
    ['a,"b"', [1.0]],
    ["x;@y", "-1+2"],
  ];
  const text = `a,b\n'=1+1,-5\n-2.5,\n"a,""b""",[1.0]\n"x;@y",'-1+2\n`;
  t.equal((await written("out.csv", tuples, ["a", "b"])).text, text);
  const more = await written("out.csv", [["=1", ""]], ["a", "b"], { append: true, formulas: true });
  t.equal(more.text, `${text}=1,\n`);
  const other = await written("out.csv", [[1n]], ["c"], { append: true });
  t.match(other.ending, { kind: "fatal", description: /its header is "a,b", but sender sends "c"/ });
  t.equal(other.text, more.text);
  t.equal((await written("out.tsv", [[1n, 2n]], ["a", "b"])).text, "a\tb\n1\t2\n");
});

t.test("a tuple is one line of plain output", async (t) => {
  const { text } = await written("out.txt", [['say "hi"\t'], ["a\nb"], [1.0]], ["n"], { format: "lines" });
  t.equal(text, 'say "hi"\t\n"a\\nb"\n1.0\n');
});

t.test("what the CSV sink writes, the spout reads back across its chunks", async (t) => {
  const cell = fc.string({ unit: fc.constantFrom("a", "é", '"', ",", ";", "\n", "\r\n", " ") });
  const samples = fc.sample(
    fc.tuple(
      cell,
      cell.map((text) => `x${text}`),
    ),
    { seed: 1, numRuns: 500 },
  );
  const tuples = Array.from({ length: 90_000 }, (_, row) => samples[row % samples.length]);
  const { text } = await written("round.csv", tuples, ["a", "b"], { formulas: true });
  t.ok(text.length > 2 ** 20);
  t.equal(JSON.stringify((await read("back.csv", text, ["a", "b"])).values), JSON.stringify(tuples));
});
