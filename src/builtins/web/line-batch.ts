const LF = 0x0a;

/** Tuples with consecutive ids, as JSON lines. */
export interface LineBatch {
  readonly id: number;
  readonly count: number;
  readonly lines: Buffer;
}

/** Splits a batch in two. The first part has at most `most` tuples and `bytes` bytes, but always at least one tuple. */
export function cut({ id, count, lines }: LineBatch, most: number, bytes = Infinity): [LineBatch, LineBatch] {
  let end = 0;
  let taken = 0;
  for (; taken < Math.min(most, count); taken++) {
    const next = lines.indexOf(LF, end) + 1;
    if (taken > 0 && next > bytes) break;
    end = next;
  }
  return [
    { id, count: taken, lines: lines.subarray(0, end) },
    { id: id + taken, count: count - taken, lines: lines.subarray(end) },
  ];
}

export function asJsonList({ lines }: LineBatch): Buffer {
  const list = Buffer.concat([Buffer.from("["), lines]);
  for (let at = list.indexOf(LF); at >= 0; at = list.indexOf(LF, at)) list.write(at === lines.length ? "]" : ",", at);
  return list;
}
