import { statSync } from "node:fs";
import { join } from "node:path";
import { withoutCompressedExtension } from "./compression.ts";
import { type FileInput, FileInputs } from "./file-inputs.ts";
import { realPathOf } from "./file-pattern.ts";
import { type FileVersion, isUnchanged, mayBeSameFile, versionOf } from "./file-version.ts";
import { cannotResume } from "./fingerprint.ts";
import { unreadable } from "./format.ts";
import { type Position, positionText, type StoredPosition } from "./position.ts";

/** A stored position whose file is missing, or no longer begins with the text that was read. */
interface Unmatched {
  readonly key: string;
  readonly position: StoredPosition;
  /** How the file that now has this name differs. It is undefined if there is no such file. */
  readonly difference?: string;
}

/** Reads the files that match the spout's `path` when the run starts, each to its end, one after another. */
export class FiniteFiles extends FileInputs {
  isBehind = false;
  /** All matching files by path, as they were at the start. */
  private readonly versions = new Map<string, FileVersion>();
  /** The files that were read before, by path, with the position that the state should now hold for each. */
  private readonly known = new Map<string, StoredPosition>();
  /** The files that were read before and have more text, opened at their positions. */
  private readonly resumed = new Map<string, FileInput>();
  /** The paths that are still to be read, in reverse order. */
  private waiting: string[] = [];
  private finishedBytes = 0;
  private totalBytes = 0;

  async open(): Promise<void> {
    const { pattern, context, known, resumed } = this;
    const paths = pattern.files();
    // A run that continues an earlier one may find nothing, because the files that were read may have been archived.
    const isFirstRun = !context.continuing && context.stored.size === 0;
    if (paths.length === 0 && (isFirstRun || pattern.isFolderMissing)) {
      throw unreadable(pattern.isGlob ? "no file matches it" : "no such file");
    }
    for (const path of paths) this.versions.set(path, versionOf(statSync(path)));
    for (const { bytes } of this.versions.values()) this.totalBytes += bytes;

    for (const unmatched of await this.matchByName(paths)) {
      if (!(await this.matchRenamed(unmatched))) this.discardOrRefuse(unmatched);
    }
    this.replaceState(new Map(Array.from(known, ([path, position]) => [pattern.nameOf(path), positionText(position)])));
    const unread = paths.filter((path) => !known.has(path));
    this.waiting = [...paths.filter((path) => resumed.has(path)), ...unread].reverse();
    this.isBehind = this.waiting.filter((path) => this.versionAt(path).bytes > 0).length > 1;
  }

  async advance(): Promise<"read" | "done"> {
    if (this.current?.isAtEnd) await this.finish(this.current);
    this.current ??= await this.nextFile();
    const input = this.current;
    if (input && !(await input.fill())) {
      if (input.source.isTruncated)
        throw unreadable("it was changed while it was being read; set follow: true for a log");
      input.end();
    }
    this.reportProgress();
    this.isBehind &&= input !== undefined;
    return input ? "read" : "done";
  }

  reportProgress(): void {
    const { current } = this;
    const doneBytes = this.finishedBytes + (current ? Math.round(current.source.doneBytes * current.emittedShare) : 0);
    this.context.onProgress?.(Math.min(doneBytes, this.totalBytes), this.totalBytes);
  }

  /**
   * Matches each stored position to the file with the same name, and resumes or skips that file. Returns the positions
   * whose file is missing or has changed.
   */
  private async matchByName(paths: readonly string[]): Promise<Unmatched[]> {
    const positions = this.storedPositions();
    const byRealPath = new Map(positions.length > 0 ? paths.map((path) => [realPathOf(path) ?? path, path]) : []);
    const unmatched: Unmatched[] = [];
    for (const [key, position] of positions) {
      const path = byRealPath.get(realPathOf(join(this.pattern.base, key)) ?? "");
      if (path === undefined) unmatched.push({ key, position });
      // A link and its target may both have a stored position. The one that is further on was handled first, so this
      // one is ignored.
      else if (this.known.has(path)) continue;
      else if (position.finished && isUnchanged(position.finished, this.versionAt(path))) this.skip(path, position);
      else {
        const input = await this.openAt(path, position);
        if (typeof input === "string") unmatched.push({ key, position, difference: input });
        else await this.resume(input, position);
      }
    }
    return unmatched;
  }

  /**
   * Looks for a position's file under another name, and resumes it. Returns whether it was found. If the file was read
   * to its end and `path` is a glob, equal text is not enough, and the metadata or name must also fit. That file may
   * have been deleted, and a new file may happen to begin with the same records.
   */
  private async matchRenamed({ key, position }: Unmatched): Promise<boolean> {
    const { pattern, context } = this;
    const { finished } = position;
    const oldPath = join(pattern.base, key);
    const candidates: string[] = [];
    for (const [path, version] of this.versions) {
      if (path === oldPath || this.known.has(path)) continue;
      const isRelated = !finished || !pattern.isGlob || mayBeSameFile(finished, version);
      if (isRelated || withoutCompressedExtension(path) === withoutCompressedExtension(oldPath)) candidates.push(path);
    }
    const input = await this.findByContent(position, candidates);
    if (!input) return false;
    context.log("info", context.label, `${input.name} was called ${key}; it was read up to line ${position.lines}`);
    await this.resume(input, position);
    return true;
  }

  /**
   * Handles a stored position that fits no file. It is dropped if its file was read to the end, and is either gone or
   * overwritten with `allow_overwrites` set. Otherwise this throws, because the run cannot resume.
   */
  private discardOrRefuse({ key, position, difference }: Unmatched): void {
    const { pattern, context } = this;
    if (!position.finished)
      throw cannotResume(difference ?? `it was reading ${key}, which is gone from ${pattern.path}`);
    if (difference === undefined) return;
    if (context.options.allow_overwrites !== true) {
      throw cannotResume(
        `${difference}, after it was read to its end`,
        "If all its records are new, give it a new name or set allow_overwrites: true. If they are not, move it away, " +
          "or run with --fresh to start over",
      );
    }
    context.log("info", context.label, `${key} has been overwritten; reading it as a new file`);
  }

  private async resume(input: FileInput, position: StoredPosition): Promise<void> {
    if (input.hasTextAhead) {
      this.known.set(input.name, position);
      this.resumed.set(input.name, input);
    } else {
      this.skip(input.name, position);
      await this.closeFile(input);
    }
  }

  /** Records that a file has nothing after its stored position. */
  private skip(path: string, position: Position): void {
    const finished = this.versionAt(path);
    this.known.set(path, { ...position, finished });
    this.finishedBytes += finished.bytes;
  }

  private async nextFile(): Promise<FileInput | undefined> {
    const path = this.waiting.pop();
    if (path === undefined) return undefined;
    const input = this.resumed.get(path) ?? (await this.openFile(path));
    this.resumed.delete(path);
    this.name = path;
    input.key = this.pattern.nameOf(path);
    return input;
  }

  /**
   * Closes a file that has been read to its end. It records that in state, so that a later run does not fail if the
   * file is gone.
   */
  private async finish(input: FileInput): Promise<void> {
    const finished = this.versionAt(input.name);
    input.details = { finished };
    if (input.parser.position.size > 0) this.events.store(input.stateEntry);
    this.finishedBytes += finished.bytes;
    this.current = undefined;
    await this.closeFile(input);
  }

  private versionAt(path: string): FileVersion {
    return this.versions.get(path) as FileVersion;
  }
}
