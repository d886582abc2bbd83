/** Converts an entry's id, such as `1700000000000-5`, to a number. The numbers have the same order as the ids. */
export function idNumber(id: string): bigint {
  const [time, sequence] = id.split("-");
  return (BigInt(time) << 64n) | BigInt(sequence);
}

export function idText(id: bigint): string {
  return `${id >> 64n}-${BigInt.asUintN(64, id)}`;
}

export function lower(one: bigint, other: bigint): bigint {
  return one < other ? one : other;
}

/** A range of ids. It excludes `after` and includes `last`. */
export type Span = readonly [after: bigint, last: bigint];

/**
 * A set of entry ids, kept as sorted ranges. Ranges that touch are joined, so a group's only consumer needs just one.
 */
export class IdSet {
  private spans: Span[] = [];

  static parse(text: string): IdSet {
    const set = new IdSet();
    set.add(Array.from(text.matchAll(/([\d-]+)\.\.([\d-]+)/g), ([, after, last]) => [idNumber(after), idNumber(last)]));
    return set;
  }

  /** The highest id in the set, or 0 if the set is empty. */
  get highest(): bigint {
    return this.spans.at(-1)?.[1] ?? 0n;
  }

  has(id: bigint): boolean {
    let low = 0;
    let high = this.spans.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.spans[middle][1] < id) low = middle + 1;
      else high = middle;
    }
    return low < this.spans.length && this.spans[low][0] < id;
  }

  add(spans: readonly Span[]): void {
    const all = [...this.spans, ...spans].filter(([after, last]) => after < last);
    this.spans = [];
    for (const span of all.sort(([a], [b]) => (a < b ? -1 : Number(a > b)))) {
      const previous = this.spans.at(-1);
      if (!previous || previous[1] < span[0]) this.spans.push(span);
      else if (previous[1] < span[1]) this.spans[this.spans.length - 1] = [previous[0], span[1]];
    }
  }

  removeAbove(id: bigint): void {
    this.spans = this.spans.filter(([after]) => after < id).map(([after, last]) => [after, lower(last, id)]);
  }

  toString(): string {
    return this.spans.map(([after, last]) => `${idText(after)}..${idText(last)}`).join(" ");
  }
}
