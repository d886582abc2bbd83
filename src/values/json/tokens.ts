// The functions in this file read JSON that has already been validated, so they do not check for errors.

export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const MINUS = 0x2d;
export const DOT = 0x2e;
export const ZERO = 0x30;
export const SPACE = 0x20;
export const OPEN_LIST = 0x5b;
export const CLOSE_LIST = 0x5d;
export const OPEN_MAP = 0x7b;
export const CLOSE_MAP = 0x7d;
export const LETTER_F = 0x66;
export const LETTER_N = 0x6e;
export const LETTER_T = 0x74;
export const LETTER_U = 0x75;

/** A float can hold every integer with up to this many digits exactly. */
export const SAFE_DIGITS = 15;

/**
 * Maps the character after a backslash to the byte that the two stand for, such as `n` to a line feed. The entry is
 * zero if JSON has no such two-character escape.
 */
export const UNESCAPED = new Uint8Array(256);
for (const character of '"\\/bfnrt') UNESCAPED[character.charCodeAt(0)] = JSON.parse(`"\\${character}"`).charCodeAt(0);

export function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= ZERO + 9;
}

/** Returns the value of a hexadecimal digit, or -1 if the byte is not one. */
export function hexDigit(byte: number): number {
  if (isDigit(byte)) return byte - ZERO;
  const lower = byte | 0x20;
  return lower >= 0x61 && lower <= 0x66 ? lower - 0x57 : -1;
}

export function codeUnitAt(bytes: Buffer, at: number): number {
  let unit = 0;
  for (let i = 0; i < 4; i++) unit = (unit << 4) | hexDigit(bytes[at + i]);
  return unit;
}

export function skipSpace(bytes: Buffer, start: number): number {
  let at = start;
  while (bytes[at] <= SPACE) at++;
  return at;
}

/** Returns the position of the quote that closes a text. `start` is the position after the opening quote. */
export function closingQuote(bytes: Buffer, start: number): number {
  let at = start;
  while (bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
  return at;
}

/** Returns the position after a number, or after a word such as `null`, that begins at `start`. */
export function wordEnd(bytes: Buffer, start: number): number {
  let at = start;
  while (bytes[at] > SPACE && bytes[at] !== COMMA && bytes[at] !== CLOSE_LIST && bytes[at] !== CLOSE_MAP) at++;
  return at;
}

export function isInteger(bytes: Buffer, start: number, end: number): boolean {
  for (let at = bytes[start] === MINUS ? start + 1 : start; at < end; at++) if (!isDigit(bytes[at])) return false;
  return true;
}

const POWERS_OF_TEN = Array.from({ length: SAFE_DIGITS + 1 }, (_, power) => Number(`1e${power}`));

/**
 * Parses a JSON number to the nearest float. A short decimal is computed without creating a string: its digits and a
 * power of ten are both exact floats, so dividing them rounds correctly.
 */
export function numberAt(bytes: Buffer, start: number, end: number): number {
  if (end - start > SAFE_DIGITS) return Number(bytes.toString("latin1", start, end));
  const negative = bytes[start] === MINUS;
  let digits = 0;
  let decimals = 0;
  for (let at = negative ? start + 1 : start; at < end; at++) {
    if (isDigit(bytes[at])) digits = digits * 10 + (bytes[at] - ZERO);
    else if (bytes[at] === DOT) decimals = end - at - 1;
    else return Number(bytes.toString("latin1", start, end));
  }
  const magnitude = decimals === 0 ? digits : digits / POWERS_OF_TEN[decimals];
  return negative ? -magnitude : magnitude;
}

/**
 * Replaces the backslash escapes in the content of a JSON text, and writes the result to `target` as UTF-8. Returns the
 * position after the result, which is never longer than the input. The text must not hold a lone surrogate.
 */
export function unescapeText(bytes: Buffer, start: number, end: number, target: Buffer, at: number): number {
  let to = at;
  for (let from = start; from < end; ) {
    const byte = bytes[from++];
    if (byte !== BACKSLASH) {
      target[to++] = byte;
    } else if (bytes[from] !== LETTER_U) {
      target[to++] = UNESCAPED[bytes[from++]];
    } else {
      let point = codeUnitAt(bytes, from + 1);
      from += 5;
      if (point >= 0xd800 && point < 0xdc00) {
        point = 0x10000 + ((point - 0xd800) << 10) + (codeUnitAt(bytes, from + 2) - 0xdc00);
        from += 6;
      }
      to = writeCodePoint(point, target, to);
    }
  }
  return to;
}

function writeCodePoint(point: number, target: Buffer, at: number): number {
  if (point < 0x80) {
    target[at] = point;
    return at + 1;
  }
  const size = point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
  target[at] = (0xf00 >> size) | (point >> (6 * (size - 1)));
  for (let i = 1; i < size; i++) target[at + i] = 0x80 | ((point >> (6 * (size - 1 - i))) & 0x3f);
  return at + size;
}
