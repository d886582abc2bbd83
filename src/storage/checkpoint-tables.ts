import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import type { Database } from "lmdb";
import type { Changes, Progress } from "../model/run-store.ts";
import type { Shape } from "./resume-plan.ts";
import { damaged, type Store } from "./store.ts";

/** A key that is longer than this is stored under its hash, because LMDB's keys must be shorter than 2,000 bytes. */
const LONGEST_KEY = 400;
const PAGE = 10_000;

/** Everything that a checkpoint holds, except for the entries of its tasks' state. */
export interface Manifest {
  /**
   * Identifies the checkpoint. A run that starts over gets a higher number, and a run that resumes keeps the number.
   */
  readonly number: number;
  readonly time: number;
  readonly progress: Progress;
  readonly shape: Shape;
  /**
   * The names of the checkpoint's groups of entries, such as one task's state. In the table, the key of each entry
   * starts with the index of its group in this list.
   */
  readonly slots: readonly string[];
  /** The number of roots that the checkpoint has yet to retry. */
  readonly retrying: number;
  /**
   * Dead letters with this id or a higher one come from the work that a run continues if it resumes this checkpoint. If
   * the id is absent, that is true of all dead letters.
   */
  readonly firstLetterId?: number;
  /** True if the checkpoint was set aside, so that no run resumes from it. */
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

  /** Returns a checkpoint number that was never used before. It must be called inside `Store.write`. */
  reserveNumber(): number {
    return this.store.reserve("next-checkpoint", 1);
  }

  /**
   * Writes a checkpoint and returns its manifest. It applies `changes` to the entries of the checkpoint `earlier`, or
   * begins a new checkpoint if `earlier` is undefined. It must be called inside `Store.write`.
   */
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

  replaceProgress(manifest: Manifest, progress: Progress): void {
    this.store.write(() => this.manifests.putSync(manifest.number, { ...manifest, progress }));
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

/** Puts a checksum of the key and the text in front of the text, because LMDB does not detect damaged data itself. */
function signed(key: string, text: string): string {
  return `${crc32(key + text)} ${text}`;
}

function prefixOf({ slots }: Manifest, slot: string): string {
  return `${slots.indexOf(slot)}:`;
}

/**
 * Whether a key can be stored as it is. A key is hashed instead if it is too long, or if it holds one of the lowest
 * control characters, which have a special meaning in LMDB's key encoding.
 */
function isPlain(key: string): boolean {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: those are the characters meant
  return key.length <= LONGEST_KEY && !/[\x00-\x04]/.test(key);
}

function storedKey(key: string, plain: boolean): string {
  return plain ? `=${key}` : `#${createHash("sha256").update(key).digest("base64")}`;
}
