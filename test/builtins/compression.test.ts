import { once } from "node:events";
import { closeSync, openSync, writeSync } from "node:fs";
import { execa } from "execa";
import t from "tap";
import { folder, stateAfter } from "./file-support.ts";

// The samples were made by the formats' own tools. `first` holds "n\n1\n2\n", and `second` holds "3\n".
const bytes = (base64) => Buffer.from(base64, "base64");
const SAMPLES = {
  bz2: {
    first: bytes("QlpoOTFBWSZTWV5vfBUAAALJAAAQMAAAASAAIZpoM00ct4u5IpwoSC83vgqA"),
    second: bytes("QlpoOTFBWSZTWZLbv7IAAADIAAAQCAAgACEAgrF3JFOFCQktu/sg"),
  },
  zst: { first: bytes("KLUv/QRYMQAAbgoxCjIKMQCZjg=="), second: bytes("KLUv/QRYEQAAMwoWPqa3") },
};
const XZ = bytes("/Td6WFoAAATm1rRGAgAhARYAAAB0L+WjAQAFbgoxCjIKAAAARvmCPSTNFC4AAR4GwS+kHR+2830BAAAAAARZWg==");

t.test("bzip2 and zstd files are read, also when they were joined with cat, and they resume", async (t) => {
  const { spout, write } = folder(t);
  for (const [extension, { first, second }] of Object.entries(SAMPLES)) {
    const name = `a.csv.${extension}`;
    write({ [name]: Buffer.concat([first, second]) });
    const before = spout(name, [], {}, { fields: ["n"] });
    const after = spout(name, await stateAfter(before, 1), {}, { fields: ["n"] });
    t.match(await after.readAll(), { kind: "closed" });
    t.strictSame([before.values, after.values], [["1"], ["2", "3"]], name);
  }
});

t.test("a file that is cut short fails the run", async (t) => {
  const { spout, write } = folder(t);
  for (const { first } of Object.values(SAMPLES)) {
    const kinds = new Set();
    for (let size = 10; size < first.length; size++) {
      write({ cut: first.subarray(0, size) });
      const { description, details } = await spout("cut").readAll();
      kinds.add(/its (bzip2|zstd) data is damaged/.test(description) && details === "" ? "damaged" : description);
    }
    t.strictSame([...kinds], ["damaged"]);
  }
});

t.test("a changed byte fails the run", async (t) => {
  const { spout, write } = folder(t);
  // The zstd sample is too small to be compressed, so only its checksum shows that its "1" has become "0".
  const changedAt = { bz2: 25, zst: SAMPLES.zst.first.indexOf("1\n") };
  for (const [extension, at] of Object.entries(changedAt)) {
    write({ changed: SAMPLES[extension].first.map((byte, index) => (index === at ? byte ^ 1 : byte)) });
    t.match(await spout("changed").readAll(), { kind: "fatal", description: /data is damaged/ }, extension);
  }
});

t.test("a format that cannot be read is refused by name, and text that begins like one is read", async (t) => {
  const { at, spout, write } = folder(t);
  write({ archive: XZ, text: "BZh9 is a code\n" });
  const xz = spout("archive");
  t.match(await xz.readAll(), { kind: "fatal", description: /compressed with xz.*"xz -dc"/ });
  const text = spout("text");
  await text.readAll();
  t.strictSame([xz.values, text.values], [[], ["BZh9 is a code"]]);

  await execa("mkfifo", [at("fifo")]);
  const piped = spout("fifo");
  const ending = piped.readAll();
  await once(piped.signals, "waiting");
  const writer = openSync(at("fifo"), "w");
  writeSync(writer, SAMPLES.zst.first);
  closeSync(writer);
  t.match(await ending, { kind: "fatal", description: /compressed with zstd; pipe it through zstd -dc/ });
});
