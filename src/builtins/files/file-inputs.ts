import { causeOf } from "../../base/cause-of.ts";
import type { BuiltinContext } from "../builtin.ts";
import type { FilePattern } from "./file-pattern.ts";
import { FileSource } from "./file-source.ts";
import { Input, type InputEvents, type Inputs, type ReadSettings } from "./input.ts";
import { type Position, readPosition, type StoredPosition } from "./position.ts";

export type FileInput = Input<FileSource>;

/**
 * A key in the spout's state that records that `start: latest` has been applied, even if there was no file to store a
 * position for. It cannot be the key of a file, because those keys are relative paths.
 */
export const STARTED_KEY = "/started";

/**
 * The base class for reading regular files, with or without `follow`. Each file has a position in the spout's state.
 */
export abstract class FileInputs implements Inputs {
  readonly isDurable = true;
  name: string;
  current: FileInput | undefined;
  protected readonly pattern: FilePattern;
  protected readonly settings: ReadSettings;
  protected readonly context: BuiltinContext;
  protected readonly events: InputEvents;
  private readonly opened = new Set<FileInput>();

  constructor(pattern: FilePattern, settings: ReadSettings, context: BuiltinContext, events: InputEvents) {
    this.name = pattern.path;
    this.pattern = pattern;
    this.settings = settings;
    this.context = context;
    this.events = events;
  }

  abstract open(): Promise<void>;
  abstract advance(): Promise<"read" | "idle" | "done">;

  async close(): Promise<void> {
    await Promise.all([...this.opened].map((input) => this.closeFile(input)));
  }

  /**
   * Returns the stored positions with their state keys, the position with the most bytes first. A position finds its
   * file by the text that was read, and a short text could also match the start of another position's file.
   */
  protected storedPositions(): [string, StoredPosition][] {
    return [...this.context.stored]
      .filter(([key]) => key !== STARTED_KEY)
      .map(([key, text]): [string, StoredPosition] => [key, readPosition(text)])
      .sort(([, one], [, other]) => other.size - one.size);
  }

  /**
   * Replaces the state that the spout started from with `state`. It reports all differences as one change, so that a
   * crash cannot save only some of them.
   */
  protected replaceState(state: ReadonlyMap<string, string>): void {
    const { stored } = this.context;
    const removed = [...stored.keys()].filter((key) => !state.has(key)).map((key) => [key, null]);
    const changed = [...state].filter(([key, text]) => stored.get(key) !== text);
    this.events.store([...removed, ...changed].flat());
  }

  protected async openFile(path: string): Promise<FileInput> {
    this.name = path;
    const input = new Input(path, await FileSource.open(path), this.settings, this.context.options.follow !== true);
    this.opened.add(input);
    return input;
  }

  protected async closeFile(input: FileInput): Promise<void> {
    this.opened.delete(input);
    await input.source.close();
  }

  /**
   * Opens a file and returns it, ready to read after `position`. If the file does not begin with the text that was read
   * up to that position, returns a message that says how it differs.
   */
  protected async openAt(path: string, position: Position): Promise<FileInput | string> {
    let input: FileInput | undefined;
    let difference: string | undefined;
    try {
      input = await this.openFile(path);
      difference = await input.resumeAt(position);
      if (difference === undefined) return input;
    } catch (error) {
      // An error of the system, such as a missing permission, says nothing about what the file holds.
      const { syscall, code } = error as NodeJS.ErrnoException;
      if (syscall && code !== "ENOENT") throw error;
      difference = `cannot be read as before (${causeOf(error)})`;
    }
    if (input) await this.closeFile(input);
    return `${path} ${difference}`;
  }

  /**
   * Finds the first of `paths` whose file begins with the text that was read up to `position`. Returns that file, ready
   * to read after the position, or undefined if there is none.
   */
  protected async findByContent(position: Position, paths: readonly string[]): Promise<FileInput | undefined> {
    for (const path of paths) {
      const input = await this.openAt(path, position);
      if (typeof input === "object") return input;
    }
    return undefined;
  }
}
