import { statSync } from "node:fs";
import { join } from "node:path";
import { causeOf } from "../../base/cause-of.ts";
import { IdleTimer } from "../idle-timer.ts";
import { COMPRESSED_EXTENSION } from "./compression.ts";
import { type FileInput, FileInputs, STARTED_KEY } from "./file-inputs.ts";
import { compareNames, realPathOf } from "./file-pattern.ts";
import { identityOf } from "./file-source.ts";
import { unreadable } from "./format.ts";
import type { StoredPosition } from "./position.ts";
import { linkTargetsBetween, rotationsOf } from "./rotation.ts";

const MAX_FILES = 1000;
const GLOB_EVERY_MS = 1000;
/** A rotated file is followed until it has not grown for this long, because its writer may not have reopened the log yet. */
const ROTATED_GRACE_MS = 5000;

/** The names that a log had before it was rotated. */
interface Log {
  /** The path that matched the spout's `path` option. */
  readonly path: string;
  /** The real path, if `path` leads through a symbolic link. */
  readonly target: string | undefined;
}

type StoredLog = Log & StoredPosition;

interface FollowedFile extends Log {
  readonly input: FileInput;
  /** True while the spout's `path` option leads to this file, which means that it has not been rotated or deleted. */
  isMatched: boolean;
  /** When the file last had new text, or stopped matching the spout's `path` option. */
  activeAt: number;
}

/**
 * Reads files that keep growing, and that may be rotated or truncated. It works in passes. A pass reads each file in
 * turn, oldest first, and only up to the size that the file had when the pass began. That limit stops a busy file from
 * keeping the others waiting. It also means that after a pass all files have been read up to the same moment.
 */
export class FollowedFiles extends FileInputs {
  private readonly followed: FollowedFile[] = [];
  /** The index in `followed` of the file that is being read. */
  private index = 0;
  private mustBeginPass = true;
  private nextScanAt = 0;
  private readonly quiet = new IdleTimer();

  get isBehind(): boolean {
    return this.current !== undefined && this.followed.length > 1;
  }

  get quietMs(): number {
    return this.quiet.ms;
  }

  async open(): Promise<void> {
    const { context, pattern, followed } = this;
    await this.resumeAll();
    await this.scan();
    const startsAtEnd = context.options.start === "latest";
    if (startsAtEnd && context.stored.size === 0) for (const { input } of followed) await this.skipExistingLines(input);
    const state = new Map(followed.map(({ input }) => input.stateEntry));
    if (startsAtEnd) state.set(STARTED_KEY, "true");
    this.replaceState(state);
    if (followed.length === 0) context.log("info", context.label, `waiting for ${pattern.path}`);
  }

  async advance(): Promise<"read" | "idle"> {
    if (this.current?.isAtEnd) await this.remove(this.followed[this.index]);
    this.current = undefined;
    for (const input of await this.scan()) this.events.store(input.stateEntry);
    if (this.mustBeginPass) this.beginPass();
    for (; this.index < this.followed.length; this.index++) {
      const file = this.followed[this.index];
      this.name = file.input.name;
      if (await this.read(file)) {
        this.current = this.followed[this.index].input;
        return "read";
      }
    }
    this.mustBeginPass = true;
    this.quiet.sawNothing();
    return "idle";
  }

  private beginPass(): void {
    this.mustBeginPass = false;
    this.index = 0;
    for (const { input } of this.followed) input.source.endOffset = input.source.currentSize();
  }

  /** Reads more of a file, and returns whether its parser may now have tuples. */
  private async read(file: FollowedFile): Promise<boolean> {
    const { input } = file;
    if (await input.fill()) {
      file.activeAt = performance.now();
      this.quiet.end();
    } else if (input.source.isTruncated) await this.replaceTruncated(file);
    else if (input.source.hasBytesAfterEnd()) return false;
    else if (this.isFinished(file)) input.end();
    else if (performance.now() - file.activeAt >= input.flushAfterMs) input.parser.flush();
    else return false;
    return true;
  }

  /**
   * Whether a rotated file can be closed and its position removed. It must have stopped growing, and some text must
   * have been emitted from the file that replaced it. Until then, a resumed run needs the old position to tell which
   * rotated files are new.
   */
  private isFinished({ path, isMatched, activeAt }: FollowedFile): boolean {
    if (isMatched || performance.now() - activeAt < ROTATED_GRACE_MS) return false;
    const matched = this.followed.filter((other) => other.isMatched);
    const successor = matched.find((other) => other.path === path);
    return (successor ? [successor] : matched).some(({ input }) => input.parser.position.size > 0);
  }

  /**
   * Handles a followed file that was truncated. If rotation copied the file first, reading continues in the copy, which
   * has the unread lines. In either case, the next scan opens the truncated file as a new one.
   */
  private async replaceTruncated(file: FollowedFile): Promise<void> {
    const { input } = file;
    const { position } = input.parser;
    const copy = position.size > 0 && (await this.findByContent(position, this.notFollowed(rotatedPaths(file))));
    // The lines written since the truncation may be older than those that this pass over the files will reach. So scan
    // for files at once, and start a new pass that includes them.
    this.nextScanAt = 0;
    this.mustBeginPass = true;
    if (!copy) {
      this.context.log("info", this.context.label, `${input.name} was truncated; reading it from its start`);
      input.end();
      return;
    }
    copy.key = input.key;
    copy.details = input.details;
    copy.pathValue = input.pathValue;
    this.followed[this.index] = { ...file, input: copy, isMatched: false, activeAt: performance.now() };
    await this.closeFile(input);
  }

  /** Opens the files that have stored positions, and then those that were created and rotated while no run was following. */
  private async resumeAll(): Promise<void> {
    const logs: StoredLog[] = [];
    const matches = this.pattern.files();
    for (const [key, position] of this.storedPositions()) {
      const log = { ...position, path: join(this.pattern.base, key.replace(/ #\d+$/, "")), target: position.target };
      logs.push(position.size > 0 ? await this.resume(log, matches) : log);
    }
    logs.sort((one, other) => compareNames(one.target ?? "", other.target ?? ""));
    const newestTargets = new Map(logs.map(({ path, target }) => [path, target]));
    for (const log of logs) {
      await this.addRotatedSince(log);
      await this.addEarlierLinkTargets(log, newestTargets.get(log.path) === log.target);
    }
  }

  /**
   * Finds the file of a stored position, under whichever name it has now, and follows it from that position. If the
   * file is not found, reports the lines that may be missed. Returns `log`, with `target` updated if the file is still
   * at its path.
   */
  private async resume(log: StoredLog, matches: readonly string[]): Promise<StoredLog> {
    const { context } = this;
    const stillMatches = matches.includes(log.path);
    const ownNames = [...namesOf(log).slice(stillMatches ? 0 : 1), ...rotatedPaths(log)];
    const input = await this.findByContent(log, this.notFollowed([...ownNames, ...matches]));
    const found = input?.name === log.path ? { ...log, ...logAt(log.path) } : log;
    const missed = `any lines after line ${log.lines} of the old file are missed`;
    if (input) this.add(input, ownNames.includes(input.name) ? found : logAt(input.name));
    else if (stillMatches)
      this.events.lost(`found ${log.path} replaced, with no readable copy beside it, so ${missed}`);
    else if (!log.finished) context.log("warn", context.label, `${log.path} was removed, so ${missed}`);
    return found;
  }

  /** Starts to follow the rotated files of a log that are newer than the ones that an earlier run has read. */
  private async addRotatedSince(log: StoredLog): Promise<void> {
    const { unreadSince = Number.POSITIVE_INFINITY } = log;
    for (const name of namesOf(log)) {
      let isNewer = false;
      for (const { path, modifiedAt } of rotationsOf(name)) {
        if (this.notFollowed([path]).length === 0) isNewer = true;
        else if (isNewer || modifiedAt >= unreadSince) await this.addRotated(path, log);
      }
    }
  }

  /**
   * For a log whose path is a symbolic link, starts to follow the unread files that the link pointed to earlier. These
   * are the stored `target`, if nothing of it was emitted, and, if `isNewest`, the files between that target and the
   * link's present one.
   */
  private async addEarlierLinkTargets({ path, target, size }: StoredLog, isNewest: boolean): Promise<void> {
    const present = realPathOf(path);
    if (target === undefined || target === present) return;
    const unread = [
      ...(size === 0 ? [target] : []),
      ...(isNewest && present ? linkTargetsBetween(target, present) : []),
    ];
    for (const earlier of this.notFollowed(unread)) await this.addRotated(earlier, { path, target: earlier });
  }

  private async addRotated(path: string, log: Log): Promise<void> {
    const input = await this.openFile(path).catch((error) => {
      this.events.lost(`missed the lines of the rotated file ${path}: ${causeOf(error)}`);
    });
    if (input) this.add(input, log);
  }

  /** Moves past the whole lines that a file had when it was opened. */
  private async skipExistingLines(input: FileInput): Promise<void> {
    const { source, parser } = input;
    this.name = input.name;
    source.endOffset = source.stats.size;
    while (await input.fill()) parser.skipWholeLines();
  }

  /**
   * Looks again for the files that match the spout's `path`. It marks the followed files that no longer match, and
   * opens and returns the new ones.
   */
  private async scan(): Promise<FileInput[]> {
    const now = performance.now();
    const added: FileInput[] = [];
    if (now < this.nextScanAt) return added;
    if (this.pattern.isGlob) this.nextScanAt = now + GLOB_EVERY_MS;
    // A compressed file is a rotated log, whose lines were read under its earlier name.
    const matches = this.pattern.files().filter((path) => !COMPRESSED_EXTENSION.test(path));
    for (const path of this.notFollowed(matches)) {
      const log = logAt(path);
      const input = await this.openFile(path).catch(ignoreMissing);
      if (input) added.push(this.add(input, log));
    }
    const identities = new Set(matches.map(identityAt));
    for (const file of this.followed) {
      if (file.isMatched && !identities.has(file.input.source.identity)) file.activeAt = now;
      file.isMatched = identities.has(file.input.source.identity);
    }
    return added;
  }

  private add(input: FileInput, { path, target }: Log): FileInput {
    const { followed } = this;
    if (followed.length >= MAX_FILES) throw unreadable(`a spout follows at most ${MAX_FILES} files; narrow its path`);
    const { size, mtimeMs } = input.source.stats;
    input.key = this.unusedKey(path);
    input.details = { target, unreadSince: size > 0 ? mtimeMs : Date.now() };
    input.pathValue = path;
    // Nothing of the new file is read until the next pass over the files. That pass first reads the rest of any older
    // file that this one has replaced.
    input.source.endOffset = 0;
    followed.push({ input, path, target, isMatched: true, activeAt: performance.now() });
    return input;
  }

  private async remove({ input }: FollowedFile): Promise<void> {
    this.followed.splice(this.index, 1);
    this.events.store([input.key as string, null]);
    await this.closeFile(input);
  }

  /**
   * Returns a state key that no followed file has. It is the log's relative path, with a number such as " #2" added if
   * another file of the same log, such as a rotated one, already has that key.
   */
  private unusedKey(path: string): string {
    const name = this.pattern.nameOf(path);
    let key = name;
    for (let number = 2; this.followed.some(({ input }) => input.key === key); number++) key = `${name} #${number}`;
    return key;
  }

  /** Of these paths, one for each existing file that is not being followed. */
  private notFollowed(paths: readonly string[]): string[] {
    const seen = new Set<string | undefined>([undefined, ...this.followed.map(({ input }) => input.source.identity)]);
    return paths.filter((path) => {
      const identity = identityAt(path);
      return !seen.has(identity) && seen.add(identity);
    });
  }
}

function logAt(path: string): Log {
  return { path, target: targetOf(path) };
}

function targetOf(path: string): string | undefined {
  const real = realPathOf(path);
  return real === path ? undefined : real;
}

function namesOf({ path, target }: Log): string[] {
  return target === undefined ? [path] : [path, target];
}

/** The rotated files of a log, newest first. */
function rotatedPaths(log: Log): string[] {
  return namesOf(log).flatMap((name) =>
    rotationsOf(name)
      .map(({ path }) => path)
      .reverse(),
  );
}

function identityAt(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats && identityOf(stats);
}

function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
}
