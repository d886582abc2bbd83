import t from "tap";
import { SseParser } from "../../src/builtins/web/sse-parser.ts";

function parse(chunks, maxDataBytes = 100) {
  const seen = [];
  const parser = new SseParser(maxDataBytes, { block: (block) => seen.push(block), retry: (ms) => seen.push(ms) });
  return chunks.every((chunk) => parser.push(chunk)) ? seen : "too large";
}

t.test("a stream gives the same blocks with any line ending, wherever it is cut", async (t) => {
  const lines = [
    "\xef\xbb\xbfdata:a",
    "data",
    "data:  b: c",
    ": note",
    "other: 1",
    "",
    "id: 7",
    "retry: 5",
    "retry: 5s",
  ];
  lines.push("", "id", "id: \0", "event: e", "data:", "", "data: unfinished", "");
  const expected = [{ data: "a\n\n b: c" }, 5, { id: "7" }, { id: "", event: "e", data: "" }];
  for (const ending of ["\n", "\r", "\r\n"]) {
    const text = lines.join(ending);
    const cuts = Array.from({ length: text.length }, (_, at) => [text.slice(0, at), text.slice(at)]);
    const results = [[...text], ...cuts].map((chunks) => parse(chunks));
    t.strictSame(results, Array(results.length).fill(expected), JSON.stringify(ending));
  }
});

t.test("the limit counts an event's data, whether or not its line has ended", async (t) => {
  t.strictSame(parse([..."data: 1234\n\n"], 4), [{ data: "1234" }]);
  for (const text of ["data: 12345", "data: 12345\n\n", "data: 12\ndata: 34\n\n"])
    t.equal(parse([text], 4), "too large");
});
