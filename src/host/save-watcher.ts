import { existsSync, type FSWatcher, realpathSync, statSync, watch } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { causeOf } from "../base/cause-of.ts";
import { UserError } from "../base/user-error.ts";
import type { Topology } from "../model/topology.ts";
import { looksLikeCode, sourceFiles } from "./source-files.ts";

/** An editor saves a file with several writes and renames. Changes that are this close together count as one save. */
const DEBOUNCE_MS = 75;

export interface Saves {
  readonly topology: boolean;
  /** The components whose code was saved. */
  readonly components: readonly string[];
}

/**
 * Reports which components' code has been saved. It watches folders and not files, because many editors save a file by
 * replacing it.
 */
export class SaveWatcher {
  private readonly file: string;
  private readonly onSave: (saves: Saves) => void;
  private readonly folders = new Map<string, FSWatcher>();
  private readonly stamps = new Map<string, string>();
  private sources = new Map<string, string[]>();
  private topology: Topology | undefined;
  private timer: NodeJS.Timeout | undefined;

  /** `onSave` is also called, with an empty list of components, when a saved source file belongs to no component. */
  constructor(file: string, onSave: (saves: Saves) => void) {
    this.file = existsSync(file) ? realpathSync(file) : resolve(file);
    this.onSave = onSave;
    this.track(this.file);
  }

  follow(topology: Topology): void {
    this.topology = topology;
    this.findSources();
  }

  close(): void {
    clearTimeout(this.timer);
    for (const watcher of this.folders.values()) watcher.close();
  }

  private findSources(): void {
    const { spouts = [], bolts = [] } = this.topology ?? {};
    const earlier = this.sources;
    this.sources = new Map();
    for (const { name, source } of [...spouts, ...bolts]) {
      if (source.kind !== "program") continue;
      try {
        this.sources.set(name, sourceFiles(source));
      } catch {
        // A file can be missing in the middle of a save. The component's previous list of source files is kept, so that
        // the watcher notices when the file is back.
        this.sources.set(name, earlier.get(name) ?? []);
      }
    }
    for (const file of [...this.sources.values()].flat()) this.track(file);
  }

  private track(file: string): void {
    if (!this.stamps.has(file)) this.stamps.set(file, stampOf(file));
    const folder = dirname(file);
    if (this.folders.has(folder)) return;
    try {
      const watcher = watch(folder, (_, name) => this.onChange(join(folder, name ?? "")));
      this.folders.set(
        folder,
        watcher.on("error", () => this.folders.delete(folder)),
      );
    } catch (error) {
      throw new UserError(`cannot watch ${folder}: ${causeOf(error)}`);
    }
  }

  private onChange(path: string): void {
    if (!this.stamps.has(path) && !looksLikeCode(path)) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.compare(), DEBOUNCE_MS);
  }

  private compare(): void {
    const before = new Set(this.stamps.keys());
    this.findSources();
    const saved = new Set<string>();
    for (const [file, stamp] of this.stamps) {
      const now = stampOf(file);
      if (now !== "" && (now !== stamp || !before.has(file))) saved.add(file);
      this.stamps.set(file, now);
    }
    const components = [...this.sources].filter(([, files]) => files.some((file) => saved.has(file)));
    this.onSave({ topology: saved.has(this.file), components: components.map(([name]) => name) });
  }
}

/** Returns a text that changes whenever the file is saved. The text is empty if the file is missing. */
function stampOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : "";
}
