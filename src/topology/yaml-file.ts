import { createReadStream } from "node:fs";
import {
  type Document,
  isAlias,
  isMap as isMapNode,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  parseDocument,
  type YAMLError,
} from "yaml";
import { bomOf } from "../builtins/files/text-decoding.ts";
import { Float } from "../values/float.ts";
import { type Path, type Place, type PlacedProblem, placedError, problemsError } from "./problems.ts";
import { isMap } from "./shape.ts";

const MAX_FILE_MIB = 4;
const MAX_ALIAS_USES = 10_000;
const MAX_DEPTH = 100;

const READ_ERRORS: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file",
  EISDIR: "this is a folder; name the topology file in it",
  ERR_ENCODING_INVALID_ENCODED_DATA: "the file is not UTF-8 text; save it as UTF-8",
};

/** A parsed YAML or JSON file, which can tell the line and column of each of its values. */
export class YamlFile {
  readonly file: string;
  readonly text: string;
  readonly document: Document;
  private readonly lines = new LineCounter();

  constructor(file: string, text: string, dialect: Parameters<typeof parseDocument>[1] = {}) {
    this.file = file;
    this.text = text;
    this.document = parseDocument(text, {
      lineCounter: this.lines,
      prettyErrors: false,
      intAsBigInt: true,
      merge: true,
      stringKeys: true,
      resolveKnownTags: false,
      ...dialect,
    });
  }

  /**
   * Returns the file's content. An integer is a number, or a bigint if it is beyond 2^53. Throws if the file is not
   * valid YAML.
   */
  read(): unknown {
    const faults = [...this.document.errors, ...this.document.warnings];
    if (faults.length > 0) throw placedError(faults.map((fault) => this.problemAt(fault.pos[0], this.explain(fault))));
    let data: unknown;
    try {
      data = this.document.toJS({ maxAliasCount: MAX_ALIAS_USES });
    } catch (error) {
      throw placedError([this.problemAt(0, `cannot expand the YAML aliases: ${(error as Error).message}`)]);
    }
    return this.normalize(data, []);
  }

  /**
   * Returns the line and column of the value at `path`, or of its key if `inKey` is true. If the path is not in the
   * file, it returns the place of the deepest key of the path that the file does have.
   */
  place(path: Path, inKey = false): Place {
    const { key, value } = this.find(path);
    return this.placeAt(offsetOf(inKey ? key : value) ?? offsetOf(key) ?? 0);
  }

  /**
   * Returns a scalar exactly as the user typed it. As a program's argument, 1.10 must not become 1.1, and 007 must not
   * become 7.
   */
  sourceText(path: Path): string | undefined {
    const node = this.resolve(this.find(path).value);
    return isScalar(node) ? node.source : undefined;
  }

  /**
   * Returns a copy of `value`, which is a part of `config`. In the copy, each whole number that was typed as a float,
   * such as 1.0, is a `Float`. Storm's own `topology.` keys keep plain numbers, because the host reads them.
   */
  withFloats(value: unknown, path: Path, key = path.at(-1)): unknown {
    if (String(key).startsWith("topology.")) return value;
    const child = (item: unknown, step: string | number) => this.withFloats(item, [...path, step]);
    if (Array.isArray(value)) return value.map(child);
    if (isMap(value)) return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, child(item, name)]));
    if (!Number.isInteger(value)) return value;
    // The parser reads integers as bigints, so a node that holds a number was typed as a float.
    const node = this.resolve(this.find(path).value);
    return isScalar(node) && typeof node.value === "number" ? new Float(value) : value;
  }

  private normalize(value: unknown, path: Path): unknown {
    if (path.length > MAX_DEPTH) {
      const message = `values nest more than ${MAX_DEPTH} deep; does an alias contain itself?`;
      throw placedError([{ ...this.place(path), message }]);
    }
    const child = (item: unknown, step: string | number) => this.normalize(item, [...path, step]);
    if (Array.isArray(value)) return value.map(child);
    if (isMap(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, child(item, key)]));
    return typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }

  /**
   * Returns the YAML nodes of the key and the value at `path`. If the path is not in the file, it returns only the
   * deepest key of the path that the file does have.
   */
  private find(path: Path): { key?: unknown; value?: unknown } {
    let found: { key?: unknown; value?: unknown } = { value: this.document.contents };
    for (const step of path) {
      const parent = this.resolve(found.value);
      const item = isSeq(parent) ? parent.items[Number(step)] : undefined;
      const next = item ? { key: item, value: item } : this.findPair(parent, step);
      if (!next) return { key: found.key };
      found = next;
    }
    return found;
  }

  private findPair(node: unknown, key: string | number): Pair | undefined {
    if (!isMapNode(node)) return undefined;
    const own = node.items.findLast((pair) => isScalar(pair.key) && pair.key.value === key);
    if (own) return own;
    const merged = this.resolve(node.get("<<", true));
    const sources = isSeq(merged) ? merged.items : [merged];
    return sources.map((source) => this.findPair(this.resolve(source), key)).find(Boolean);
  }

  private resolve(node: unknown): unknown {
    return isAlias(node) ? node.resolve(this.document) : node;
  }

  private explain({ code, message, pos }: YAMLError): string {
    if (code === "DUPLICATE_KEY") return "this key is already in the same map; rename or remove one of the two";
    if (code === "MULTIPLE_DOCS") return 'a file holds one topology; remove this "---" or split the file';
    if (code === "TAB_AS_INDENT") return "YAML does not allow tabs as indentation; use spaces";
    const invalid = `invalid YAML: ${message}`;
    if (this.text.startsWith("${", pos[0] - 1)) return `${invalid}; inside [ ] or { }, put "\${…}" in quotes`;
    const line = this.text.slice(this.lines.lineStarts[this.lines.linePos(pos[0]).line - 1]).split("\n", 1)[0];
    return line.includes("\u00a0") ? `${invalid}; replace this line's non-breaking spaces with plain ones` : invalid;
  }

  private problemAt(offset: number, message: string): PlacedProblem {
    return { ...this.placeAt(offset), message };
  }

  private placeAt(offset: number): Place {
    const { line, col } = this.lines.linePos(offset);
    return { file: this.file, line, column: col };
  }
}

function offsetOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined;
}

/** Reads a file that describes a topology, and converts all its line ends to line feeds. */
export async function readText(file: string): Promise<string> {
  const limit = MAX_FILE_MIB * 2 ** 20;
  try {
    const bytes = Buffer.concat(await createReadStream(file, { end: limit }).toArray());
    if (bytes.length > limit) throw new Error(`a topology file holds at most ${MAX_FILE_MIB} MiB`);
    return new TextDecoder(bomOf(bytes)?.encoding ?? "utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw problemsError([`${file}: ${READ_ERRORS[code] ?? message}`]);
  }
}
