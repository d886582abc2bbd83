import { CheckpointWriter } from "./checkpoint-writer.ts";
import { Checkpoints } from "./checkpoints.ts";
import type { CommitParts } from "./commit-parts.ts";
import { Dispatcher } from "./dispatcher.ts";
import { EpochCloser } from "./epoch-closer.ts";
import { GateEntry } from "./gate-entry.ts";
import { Protection } from "./protection.ts";
import { RootFailures } from "./root-failures.ts";
import { Settling } from "./settling.ts";
import { TieCutter } from "./tie-cutter.ts";

/** The objects of the commit path that the tasks and the run use. */
export interface CommitPath {
  readonly dispatcher: Dispatcher;
  readonly failures: RootFailures;
  readonly protection: Protection;
  readonly settling: Settling;
  readonly tieCutter: TieCutter;
  readonly writer: CheckpointWriter;
  readonly checkpoints: Checkpoints;
}

export function createCommitPath(parts: CommitParts): CommitPath {
  const failures = new RootFailures(parts);
  const entry = new GateEntry(parts, failures);
  const dispatcher = new Dispatcher(parts, failures, entry);
  const settling = new Settling(parts);
  const writer = new CheckpointWriter(parts, entry);
  const closer = new EpochCloser(parts, dispatcher, failures, settling);
  return {
    dispatcher,
    failures,
    settling,
    writer,
    protection: new Protection(parts, entry),
    tieCutter: new TieCutter(parts, settling),
    checkpoints: new Checkpoints(parts, dispatcher, settling, closer, writer),
  };
}
