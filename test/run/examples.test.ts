import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { sorted } from "../support/components.ts";
import { exited, project } from "../support/project.ts";

const BOOK_BYTES = 5 * 1024 * 1024;

function example(name) {
  const dir = packagePath("examples", name);
  const files = readdirSync(dir).filter((file) => !file.startsWith(".") && file !== "__pycache__");
  return Object.fromEntries(files.map((file) => [file, readFileSync(join(dir, file))]));
}

/** TypeScript's messages in thirteen languages, and then the manuals of the installed packages. */
function realText() {
  const modules = packagePath("node_modules");
  const files = readdirSync(modules, { recursive: true, encoding: "utf8" }).sort();
  const read = (file) => readFileSync(join(modules, file), "utf8");
  let text = files
    .filter((file) => /^typescript\/lib\/.*diagnosticMessages/.test(file))
    .flatMap((file) => Object.values(JSON.parse(read(file))))
    .join("\n");
  let size = Buffer.byteLength(text);
  for (const file of files.filter((name) => name.endsWith(".md"))) {
    if (size >= BOOK_BYTES) break;
    const manual = read(file);
    text += `\n${manual}`;
    size += Buffer.byteLength(manual);
  }
  return text;
}

function countWords(text) {
  const counts = new Map();
  for (const [word] of text.matchAll(/[^ \t\n\v\f\r]+/g)) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}

t.test("the word count of a real text", async (t) => {
  const text = realText();
  const expected = countWords(text);
  const book = project(t, { ...example("word-count"), "real.txt": Buffer.from(text) });
  t.ok(Buffer.byteLength(text) >= BOOK_BYTES, "the text has 5 MB");
  t.ok([...expected.keys()].filter((word) => /\P{ASCII}/u.test(word)).length > 10_000, "with many non-ASCII words");

  for (const codec of ["json", "msgpack"]) {
    const run = await book.run(["--codec", codec], { env: { BOOK: "real.txt" } });
    const { rows, summary } = run;
    exited(t, run, 0);
    t.equal(rows.length, expected.size, `${codec}: a row for each word`);
    t.equal(new Set(rows.map(({ word }) => word)).size, expected.size, `${codec}: no word twice`);
    const wrong = rows.filter(({ word, count }) => expected.get(word) !== count);
    t.strictSame(wrong.slice(0, 10), [], `${codec}: every count is right`);
    const wire = { protocol: "batch", codec, failed: 0, restarts: 0 };
    t.hasStrict(summary.components, { split: wire, count: wire, format: wire });
  }
});

t.test("the word count as it is shipped", async (t) => {
  const files = example("word-count");
  const run = await project(t, files).run();
  exited(t, run, 0);
  const totals = [...countWords(files["book.txt"].toString())];
  t.strictSame(sorted(run.rows), sorted(totals.map(([word, count]) => ({ word, count, bar: "#".repeat(count) }))));
});

t.test("exclamation", async (t) => {
  const run = await project(t, example("exclamation")).run();
  exited(t, run, 0);
  t.strictSame(
    run.rows,
    ["thunder", "lightning", "hail", "sleet", "rain"].map((word) => ({ word: `${word}!!!!!!` })),
  );
});
