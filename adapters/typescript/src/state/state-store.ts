import { StateMap } from "./state-map.ts";
import { type StateClass, StoredText } from "./stored-text.ts";
import { Table } from "./table.ts";

const MAX_MESSAGE_CHARACTERS = 1 << 20;

/**
 * These letters name the adapter's own tables: metadata such as the watermark (M), timers (T), early results (E),
 * windows (W) and slices of sliding windows (S).
 */
const OWN_TABLES = ["M", "T", "E", "W", "S"] as const;
type OwnTable = (typeof OWN_TABLES)[number];

export type Entries = (string | null)[];

/**
 * Holds everything that a task saves. A stored key that starts with a capital letter belongs to one of the adapter's
 * own tables. The keys of the user's table have no such prefix.
 */
export class StateStore {
  readonly map: StateMap;
  readonly #owner: object;
  readonly #text: StoredText;
  readonly #user: Table;
  readonly #tables = new Map<string, Table>();

  constructor(owner: object, classes: readonly StateClass[], saved: boolean) {
    this.#owner = owner;
    this.#text = new StoredText(classes);
    this.#user = new Table(this.#text, saved);
    this.#tables.set("", this.#user);
    for (const capital of OWN_TABLES) this.#tables.set(capital, new Table(this.#text, true));
    this.map = new StateMap(this.#user);
  }

  /**
   * While this is true, the component may keep the objects that it takes from state, and change them at any later time.
   */
  set callerMayKeep(callerMayKeep: boolean) {
    this.#user.callerMayKeep = callerMayKeep;
  }

  ownTable<Value>(capital: OwnTable): Table<Value> {
    return this.#tables.get(capital) as Table<Value>;
  }

  hasEntries(capital: OwnTable): boolean {
    return this.ownTable(capital).size > 0;
  }

  restore(entries: Entries): void {
    this.#noteKept();
    for (const table of this.#tables.values()) table.rollBack();
    for (let i = 0; i < entries.length; i += 2) {
      const key = entries[i] as string;
      const prefix = key[0] >= "A" && key[0] <= "Z" ? key[0] : "";
      const table = this.#tables.get(prefix);
      if (table === undefined) {
        throw new Error(
          "The saved state was written by another adapter, or a later one. Run with --fresh to start over.",
        );
      }
      table.load(key.slice(prefix.length), entries[i + 1]);
    }
  }

  /**
   * Returns the changed entries, and makes them part of the saved state. If any value cannot be saved, it throws and
   * saves nothing.
   */
  checkpoint(): Entries {
    this.#noteKept();
    const entries: Entries = [];
    const commits = [...this.#tables].map(([prefix, table]) => table.collectChanges(prefix, entries));
    for (const commit of commits) commit();
    return entries;
  }

  /**
   * Marks the state values that the component keeps in its own fields, so that every checkpoint checks them for
   * changes. The component may get such a value from state after `prepare`, as in
   * `this.seen ??= this.state.get("seen")`.
   */
  #noteKept(): void {
    this.#user.noteKept(new Set(Object.values(this.#owner)));
  }
}

/** Splits the changed entries of one checkpoint into `state` messages of about 1 MiB each. */
export function stateMessages(entries: Entries): object[] {
  const messages: object[] = [];
  let start = 0;
  for (let i = 0, characters = 0; i < entries.length; i += 2) {
    const size = (entries[i] as string).length + (entries[i + 1]?.length ?? 0) + 8;
    if (i > start && characters + size > MAX_MESSAGE_CHARACTERS) {
      messages.push({ command: "state", entries: entries.slice(start, i), more: true });
      start = i;
      characters = 0;
    }
    characters += size;
  }
  return [...messages, { command: "state", entries: entries.slice(start) }];
}
