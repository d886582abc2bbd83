import { quote, suggest } from "../../base/suggest.ts";
import type { Path, Place } from "../problems.ts";
import { describeValue, isMap } from "../shape.ts";
import type { YamlFile } from "../yaml-file.ts";
import type { Translation } from "./translation.ts";

/**
 * A value in a Flux file, which may be missing. Reading it as the wrong type records a problem with its line and
 * column.
 */
export class FluxValue {
  readonly value: unknown;
  private readonly yaml: YamlFile;
  private readonly translation: Translation;
  private readonly path: Path;

  constructor(yaml: YamlFile, translation: Translation, value: unknown, path: Path = []) {
    this.yaml = yaml;
    this.translation = translation;
    this.value = value ?? undefined;
    this.path = path;
  }

  get isSet(): boolean {
    return this.value !== undefined;
  }

  get place(): Place {
    return this.yaml.place(this.path);
  }

  /**
   * Returns the value for use as the entry `key` of a component's `config`. A whole number that was typed as a float,
   * such as 1.0, stays a float, except under Storm's own `topology.` keys.
   */
  asConfig(key: string): unknown {
    return this.yaml.withFloats(this.value ?? null, this.path, key);
  }

  get(step: string | number): FluxValue {
    const { value } = this;
    const has = typeof value === "object" && Object.hasOwn(value as object, step);
    const item = has ? (value as Record<string, unknown>)[step] : undefined;
    return new FluxValue(this.yaml, this.translation, item, [...this.path, step]);
  }

  /** Returns the items of a list. A missing list counts as empty. */
  items(): FluxValue[] {
    if (Array.isArray(this.value)) return this.value.map((_, index) => this.get(index));
    if (this.isSet) this.expect("a list");
    return [];
  }

  /** Returns the entries of a map. A missing map counts as empty. */
  entries(): [string, FluxValue][] {
    if (isMap(this.value)) return Object.keys(this.value).map((key) => [key, this.get(key)]);
    if (this.isSet) this.expect("a map");
    return [];
  }

  /** Returns a scalar as the text that the user typed, so `1.0` stays "1.0". */
  text(): string | undefined {
    if (typeof this.value === "string") return this.value;
    if (this.isSet && typeof this.value !== "object") return this.yaml.sourceText(this.path);
    this.expect("text");
    return undefined;
  }

  texts(): string[] {
    if (!this.isSet) this.expect("a list");
    return this.items().flatMap((item) => item.text() ?? []);
  }

  allowKeys(known: readonly string[]): void {
    for (const [key, { path }] of this.entries().filter(([key]) => !known.includes(key))) {
      this.translation.refuse(
        this.yaml.place(path, true),
        `Flux has no key ${quote(key)} here; ${suggest(key, known)}`,
      );
    }
  }

  refuse(message: string): void {
    this.translation.refuse(this.place, message);
  }

  private expect(kind: string): void {
    const key = this.path.findLast((step) => typeof step === "string");
    this.refuse(`expected ${kind}${key ? ` in ${quote(key)}` : ""}, but found ${describeValue(this.value)}`);
  }
}
