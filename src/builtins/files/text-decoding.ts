import { unreadable } from "./format.ts";

const BOMS = [
  { encoding: "utf-8", bytes: Buffer.of(0xef, 0xbb, 0xbf) },
  { encoding: "utf-16le", bytes: Buffer.of(0xff, 0xfe) },
  { encoding: "utf-16be", bytes: Buffer.of(0xfe, 0xff) },
];

export function bomOf(bytes: Buffer): (typeof BOMS)[number] | undefined {
  return BOMS.find((bom) => bytes.subarray(0, bom.bytes.length).equals(bom.bytes));
}

/** Converts chunks to UTF-8 without a BOM. UTF-8 input is not validated here, so that a bad byte fails only its own line. */
export class TextDecoding {
  private readonly encoding: string;
  /** The first bytes of the input. They are held here while there are too few to tell whether they are a BOM. */
  private start: Buffer | undefined = Buffer.alloc(0);
  private decoder: InstanceType<typeof TextDecoder> | undefined;

  /** `encoding` is the input's encoding. It is used only if the input has no byte order mark (BOM). */
  constructor(encoding: string) {
    this.encoding = encoding;
  }

  decode(chunk: Buffer, isLast: boolean): Buffer {
    const bytes = this.start ? this.begin(Buffer.concat([this.start, chunk]), isLast) : chunk;
    if (!this.decoder) return bytes;
    try {
      return Buffer.from(this.decoder.decode(bytes, { stream: !isLast }));
    } catch {
      throw unreadable(`it is not valid ${this.decoder.encoding} text`);
    }
  }

  private begin(start: Buffer, isLast: boolean): Buffer {
    const bom = bomOf(start);
    const mayBecomeBom = BOMS.some(({ bytes }) => bytes.subarray(0, start.length).equals(start));
    this.start = !bom && mayBecomeBom && !isLast ? start : undefined;
    if (this.start) return Buffer.alloc(0);
    const decoder = new TextDecoder(bom?.encoding ?? this.encoding, { fatal: true });
    if (decoder.encoding !== "utf-8") this.decoder = decoder;
    return start.subarray(bom?.bytes.length);
  }
}
