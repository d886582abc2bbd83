import type { FileVersion } from "./file-version.ts";
import { EMPTY, extended, type Fingerprint, readStateText, stateText } from "./fingerprint.ts";

/** How much of a file's text has been emitted. The text is measured after decompression and conversion to UTF-8. */
export interface Position extends Fingerprint {
  readonly lines: number;
}

/**
 * Facts that are stored with a position. They let a later run find the file again, or show that the file is finished
 * and may be missing.
 */
export interface PositionDetails {
  /** The file's metadata, set only if the file was read to its end. */
  readonly finished?: FileVersion | undefined;
  /** The real path of a followed file that was reached through a symbolic link. */
  readonly target?: string | undefined;
  /**
   * For a followed file from which nothing has been emitted: a time in milliseconds since 1970. A resumed run treats
   * all rotated files of the log that were modified at or after it as unread. The position cannot identify the file,
   * because an empty position fits every file.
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
