import { Archive } from "./archive.ts";
import { CheckpointTables } from "./checkpoint-tables.ts";
import { DeadLetters } from "./dead-letters.ts";
import type { Store } from "./store.ts";

/** An open store, together with the objects that read and write its tables. */
export interface Tables {
  readonly store: Store;
  readonly letters: DeadLetters;
  readonly checkpoints: CheckpointTables;
  readonly archive: Archive;
}

export function tablesOf(store: Store): Tables {
  const letters = new DeadLetters(store);
  const checkpoints = new CheckpointTables(store);
  return { store, letters, checkpoints, archive: new Archive(store, checkpoints, letters) };
}
