import type { FileVersion } from "./file-version.ts";
import { EMPTY, extended, type Fingerprint, readStateText, stateText } from "./fingerprint.ts";

/** How much of a file's text has been emitted. The text is measured after decompression and conversion to UTF-8. */
export interface Position extends Fingerprint {
  readonly lines: number;
}

/** Facts that are stored with a position, so that a later run can find the file again or knows that it need not. */
export interface PositionDetails {
  /** The file was read to its end, and this is the version of it that was read. */
  readonly finished?: FileVersion | undefined;
  /** The real path of a followed file that was reached through a symbolic link. */
  readonly target?: string | undefined;
  /**
   * An empty position fits every file, so it cannot identify a followed file that has been rotated. Instead, all rotated
   * files that were modified at or after this time, in milliseconds since 1970, are unread.
   */
  readonly unreadSince?: number | undefined;
}

export type StoredPosition = Position & PositionDetails;

export const START: Position = { ...EMPTY, lines: 0 };

export function advanced(position: Position, text: Buffer, lines: number): Position {
  return { ...extended(position, text), lines: position.lines + lines };
}

/** The state value for a position: "v1 lines=2 size=3 crc=7", followed by its details as JSON if it has any. */
export function positionText({ lines, size, crc, finished, target, unreadSince }: StoredPosition): string {
  const numbers = stateText({ lines, size, crc });
  const details = JSON.stringify({ finished, target, unreadSince: size === 0 ? unreadSince : undefined });
  return details === "{}" ? numbers : `${numbers} ${details}`;
}

export function readPosition(text: string): StoredPosition {
  const [numbers, details = "{}"] = text.split(/ (\{.*)/s);
  return { ...readStateText(numbers, ["lines", "size", "crc"]), ...JSON.parse(details) };
}
