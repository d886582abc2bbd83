import { type FileHandle, mkdir, open } from "node:fs/promises";
import { dirname, relative } from "node:path";
import type { Entries } from "../../model/task.ts";
import type { BuiltinContext } from "../builtin.ts";
import { EndingError } from "../serial-task.ts";
import { type Destination, writeAll } from "./destination.ts";
import { identityOf } from "./file-source.ts";
import { cannotResume, EMPTY, extended, type Fingerprint, isSame, readStateText, stateText } from "./fingerprint.ts";
import { type ExpectedContent, OutputRecord } from "./output-record.ts";

const STATE_KEY = "written";
const CHUNK_BYTES = 1 << 20;
const LINE_FEED = Buffer.from("\n");

/** The device and inode of each file that a sink has open. */
const inUse = new Set<string>();

/**
 * Opens a regular file for a sink, and keeps or replaces its content as the options and the checkpoint require. It
 * never destroys content that this topology did not write.
 */
export async function openOutputFile(path: string, context: BuiltinContext): Promise<Destination> {
  await mkdir(dirname(path), { recursive: true });
  const output = new OutputFile(path, await open(path, "a+"));
  try {
    await output.prepare(context);
    return output;
  } catch (error) {
    await output.release();
    throw error;
  }
}

class OutputFile implements Destination {
  private readonly path: string;
  private readonly file: FileHandle;
  private identity: string | undefined;
  private record: OutputRecord | undefined;
  private content = EMPTY;
  private isShared = false;
  private base: Fingerprint | undefined;
  private syncedSize: number | undefined;
  private writing: Promise<void> | undefined;

  constructor(path: string, file: FileHandle) {
    this.path = path;
    this.file = file;
  }

  async prepare(context: BuiltinContext): Promise<void> {
    const { stateDir, stored } = context;
    const stats = await this.file.stat();
    const { size } = stats;
    this.markInUse(identityOf(stats));
    // The record is found by a relative path, so that a project can be moved along with its state.
    this.record = await OutputRecord.open(stateDir, relative(stateDir, this.path));
    const found = await this.fingerprintOfFirst(size);
    const expected = await this.record.read();
    const whole = expected && (await this.wholeLines(found, expected));
    const own = whole && expected;
    this.isShared = size > 0 && (own?.isShared ?? true);

    const saved = stored.get(STATE_KEY);
    if (saved !== undefined) {
      this.base = own?.base;
      const atCheckpoint = readStateText(saved, ["size", "crc"]);
      const change = await this.changeSince(atCheckpoint, found, own !== undefined);
      if (change !== undefined) this.acceptOrRefuse(change, context);
      this.content = change === undefined ? atCheckpoint : (whole ?? found);
    } else {
      this.content = this.contentToKeep(context, whole ?? found, own?.base);
      if (!context.continuing && hasFiniteInput(context)) this.base = this.content;
    }
    await this.recordExpected(this.content, found);
    if (this.content.size < size) await this.file.truncate(this.content.size);
    await this.recordExpected(this.content, this.content);
    if (this.content.size > 0 && !(await this.read(this.content.size - 1, 1)).equals(LINE_FEED)) {
      await this.write(LINE_FEED);
    }
  }

  write(lines: Buffer): Promise<void> {
    this.writing = this.recordAndWrite(lines);
    return this.writing;
  }

  async checkpoint(): Promise<Entries> {
    const { size, crc } = this.content;
    if (size > 0 && size !== this.syncedSize) await this.file.datasync();
    this.syncedSize = size;
    return [STATE_KEY, stateText({ size, crc })];
  }

  start(size: number): Promise<Buffer> {
    return this.read(0, size);
  }

  async close(isInOrder: boolean): Promise<void> {
    await Promise.allSettled([this.writing]);
    if (isInOrder) this.base = undefined;
    await this.recordExpected(this.content, this.content).finally(() => this.release());
  }

  async release(): Promise<void> {
    if (this.identity) inUse.delete(this.identity);
    await Promise.all([this.record?.close(), this.file.close()]);
  }

  private markInUse(identity: string): void {
    if (inUse.has(identity)) {
      throw new EndingError("fatal", `cannot share ${this.path} with another sink; give one sink several inputs`);
    }
    inUse.add(identity);
    this.identity = identity;
  }

  /**
   * Returns the fingerprint of the file's content, leaving out a last write that was only partly done. Returns
   * undefined if the content (`found`) is not what this topology's last write could have left.
   */
  private async wholeLines(found: Fingerprint, { shorter, longer }: ExpectedContent): Promise<Fingerprint | undefined> {
    if (isSame(found, longer) || isSame(found, shorter)) return found;
    const mayBePartialWrite = found.size > shorter.size && found.size < longer.size;
    return mayBePartialWrite && isSame(await this.fingerprintOfFirst(shorter.size), shorter) ? shorter : undefined;
  }

  /** Says why the file cannot be truncated to its content at the checkpoint. It returns undefined if it can. */
  private async changeSince(saved: Fingerprint, found: Fingerprint, isOwn: boolean): Promise<string | undefined> {
    if (isSame(found, saved)) return undefined;
    if (found.size < saved.size) return `has ${found.size} bytes, but had ${saved.size} at the checkpoint`;
    if (!isSame(await this.fingerprintOfFirst(saved.size), saved)) return "has been changed since the checkpoint";
    return isOwn ? undefined : `has been changed by something else, after its first ${saved.size} bytes`;
  }

  /**
   * Handles an output file that has changed since the checkpoint. If the input is endless and no bolt uses state, it
   * only warns, because the file is then a log that its user may rotate. Otherwise it throws.
   */
  private acceptOrRefuse(change: string, context: BuiltinContext): void {
    if (context.usesState() || hasFiniteInput(context)) {
      throw cannotResume(`${this.path} ${change}`, "Put it back as it was, or move it away and run with --fresh");
    }
    const effect = "If the last run was killed, the results after its last checkpoint are written again";
    context.log("warn", context.label, `${this.path} ${change}; adding to the file as it is now. ${effect}`);
  }

  /**
   * Returns the part of the file's content to keep in a run with no checkpoint. Throws if the run would have to remove
   * content that this topology did not write.
   */
  private contentToKeep(
    { options, continuing }: BuiltinContext,
    whole: Fingerprint,
    base: Fingerprint | undefined,
  ): Fingerprint {
    if (continuing) return whole;
    if (options.append === true) return base ?? whole;
    if (!this.isShared) return EMPTY;
    const cause = "this topology did not write it, or it has changed since";
    const remedy = "Move it, choose another path or set append: true";
    throw new EndingError("fatal", `will not replace ${this.path}: ${cause}. ${remedy}`);
  }

  private async recordAndWrite(lines: Buffer): Promise<void> {
    const longer = extended(this.content, lines);
    await this.recordExpected(this.content, longer);
    await writeAll(this.file.fd, lines);
    this.content = longer;
  }

  private async recordExpected(shorter: Fingerprint, longer: Fingerprint): Promise<void> {
    await this.record?.write({ shorter, longer, isShared: this.isShared, base: this.base });
  }

  private async fingerprintOfFirst(size: number): Promise<Fingerprint> {
    let content = EMPTY;
    while (content.size < size) {
      const bytes = await this.read(content.size, Math.min(CHUNK_BYTES, size - content.size));
      if (bytes.length === 0) break;
      content = extended(content, bytes);
    }
    return content;
  }

  private async read(position: number, size: number): Promise<Buffer> {
    const { buffer, bytesRead } = await this.file.read(Buffer.allocUnsafe(size), 0, size, position);
    return buffer.subarray(0, bytesRead);
  }
}

function hasFiniteInput({ component: { source } }: BuiltinContext): boolean {
  return source.kind === "builtin" && source.hasFiniteInput === true;
}
