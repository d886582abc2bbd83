import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import type { Database } from "lmdb";
import type { Changes, Progress } from "../model/run-store.ts";
import type { Shape } from "./resume-plan.ts";
import { damaged, type Store } from "./store.ts";

/** Longer keys are stored under their hash, since LMDB takes fewer than 2,000 bytes. */
const LONGEST_KEY = 400;
const PAGE = 10_000;

/** All of a checkpoint but its entries. */
export interface Manifest {
  /** Rises with each run that starts over. */
  readonly number: number;
  readonly time: number;
  readonly progress: Progress;
  readonly shape: Shape;
  /** Each task's place here is the prefix of its entries' keys. */
  readonly slots: readonly string[];
  /** How many roots it has yet to retry. */
  readonly retrying: number;
  /** Dead letters with this id or a higher one belong to the job that it is part of. If absent, all of them do. */
  readonly firstLetterId?: number;
  /** No run resumes from it. */
  readonly isAside?: boolean;
}

/** A topology's checkpoints on disk: the one that runs resume from, and those that were set aside. */
export class CheckpointTables {
  private readonly store: Store;
  private readonly manifests: Database<Manifest, number>;
  private readonly entryTables = new Map<number, Database<string, string>>();

  constructor(store: Store) {
    this.store = store;
    this.manifests = store.read(() => store.table("checkpoints"));
  }

  current(): Manifest | undefined {
    return this.store.read(() => [...this.manifests.getRange()]).find(({ value }) => !value.isAside)?.value;
  }

  numbered(number: number): Manifest | undefined {
    return this.store.read(() => this.manifests.get(number));
  }

  /** Call it inside a write. */
  reserveNumber(): number {
    return this.store.reserve("next-checkpoint", 1);
  }

  /** Call it inside a write. Without an `earlier` manifest it begins a new checkpoint. */
  put(
    earlier: Manifest | undefined,
    content: Pick<Manifest, "progress" | "shape" | "retrying" | "firstLetterId">,
    changes: ReadonlyMap<string, Changes>,
  ): Manifest {
    const slots = [...new Set([...(earlier?.slots ?? []), ...changes.keys()])];
    const manifest = {
      ...content,
      slots,
      number: earlier?.number ?? this.reserveNumber(),
      time: Date.now(),
    };
    const table = this.entryTable(manifest);
    for (const [slot, entries] of changes) {
      const prefix = prefixOf(manifest, slot);
      for (const [key, value] of entries) {
        const plain = isPlain(key);
        const name = storedKey(key, plain);
        if (value === null) table.removeSync(prefix + name);
        else table.putSync(prefix + name, signed(name, plain ? value : JSON.stringify([key, value])));
      }
    }
    this.manifests.putSync(manifest.number, manifest);
    return manifest;
  }

  entry(manifest: Manifest, slot: string, key: string): string | undefined {
    const plain = isPlain(key);
    const value = this.store.read(() =>
      this.entryTable(manifest).get(prefixOf(manifest, slot) + storedKey(key, plain)),
    );
    if (value === undefined) return undefined;
    const text = this.verified(storedKey(key, plain), value);
    return plain ? text : JSON.parse(text)[1];
  }

  *entries(manifest: Manifest, slot: string): Generator<readonly [string, string]> {
    const prefix = prefixOf(manifest, slot);
    const range = { start: prefix, end: `${prefix}~`, exclusiveStart: true, limit: PAGE };
    for (let full = true; full; ) {
      const page = this.store.read(() => [...this.entryTable(manifest).getRange(range)]);
      for (const { key, value } of page) {
        const text = this.verified(key.slice(prefix.length), value);
        yield key[prefix.length] === "=" ? [key.slice(prefix.length + 1), text] : JSON.parse(text);
      }
      full = page.length === PAGE;
      if (full) range.start = page[PAGE - 1].key;
    }
  }

  setAside(manifest: Manifest, isAside: boolean): void {
    this.store.write(() => this.manifests.putSync(manifest.number, { ...manifest, isAside }));
  }

  remove(manifest: Manifest): void {
    this.store.write(() => {
      this.manifests.removeSync(manifest.number);
      this.entryTable(manifest).dropSync();
      this.entryTables.delete(manifest.number);
    });
  }

  private verified(key: string, stored: string): string {
    const text = stored.slice(stored.indexOf(" ") + 1);
    if (signed(key, text) !== stored) throw damaged(this.store.path, "an entry does not match its checksum");
    return text;
  }

  private entryTable({ number }: Manifest): Database<string, string> {
    const table = this.entryTables.get(number) ?? this.store.table<string, string>(`entries-${number}`, "string");
    this.entryTables.set(number, table);
    return table;
  }
}

/** LMDB has no checksums of its own. */
function signed(key: string, text: string): string {
  return `${crc32(key + text)} ${text}`;
}

function prefixOf({ slots }: Manifest, slot: string): string {
  return `${slots.indexOf(slot)}:`;
}

/** LMDB's key encoding gives the lowest control characters a meaning. */
function isPlain(key: string): boolean {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: those are the characters meant
  return key.length <= LONGEST_KEY && !/[\x00-\x04]/.test(key);
}

function storedKey(key: string, plain: boolean): string {
  return plain ? `=${key}` : `#${createHash("sha256").update(key).digest("base64")}`;
}
