import t from "tap";
import { CarriedEntries } from "../../src/storage/carried-roots.ts";
import { encodeRows } from "../../src/values/encode.ts";

const parcel = (...words: string[]) => {
  const tuples = words.map((word) => [word]);
  return { source: "lines", stream: "default", fields: ["word"], attempts: 1, rows: encodeRows(tuples, "msgpack") };
};

t.test("a checkpoint writes only the carried roots that came or went, and a later run finds the rest", async (t) => {
  const disk = new Map();
  const write = (changes) => {
    for (const [key, value] of changes) value === null ? disk.delete(key) : disk.set(key, value);
    return changes.size;
  };
  const stored = (reader = new CarriedEntries()) => reader.read(disk).map(({ values }) => JSON.parse(values)[0]);
  const [kept, retried] = [parcel("a", "b"), parcel("c")];
  const first = new CarriedEntries();
  write(first.changesFor([kept, retried]));
  t.equal(write(first.changesFor([kept, retried])), 0);
  t.equal(write(first.changesFor([kept, parcel("d")])), 2);

  const second = new CarriedEntries();
  t.strictSame(stored(second), ["a", "b", "d"]);
  write(second.changesFor([parcel("d")]));
  t.strictSame(stored(), ["d"]);
});
