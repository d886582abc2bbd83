import { inspect } from "node:util";
import { fromMicros, secondsOrNaN } from "./seconds.ts";

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)$/;
const ISO_8601 =
  /^(\d{4})-(\d\d)-(\d\d)(?:[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?)?(Z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?$/i;
const DAY = 86_400;
const MAX_CACHED_DAYS = 100_000;

/** A zone's offset from UTC, in seconds, is `before` until the local time `change`, and `after` from then on. */
interface Offsets {
  readonly before: number;
  readonly after: number;
  readonly change: number;
}

/** Reads a point in time in any of the forms that a component may give it. */
export class TimeReader {
  readonly #timezone: string;
  /**
   * The formatter that finds the zone's offset from UTC. It is slow to create and to call. So it is created on first
   * use, and `#offsetsByDay` caches its answers for each local day.
   */
  #format: Intl.DateTimeFormat | undefined;
  readonly #offsetsByDay = new Map<number, Offsets>();

  /** Text with no zone is read in `timezone`. */
  constructor(timezone = "UTC") {
    this.#timezone = timezone;
  }

  /** Converts a time to Unix seconds. If it is invalid, this throws an error that calls the value `what`. */
  read(time: unknown, what: string): number {
    const seconds = typeof time === "string" ? this.#parse(time.trim()) : secondsOrNaN(time);
    if (Number.isFinite(seconds)) return seconds;
    throw new TypeError(
      `${what} must be a number of seconds, a Date, or a valid time in ISO 8601 text such as "2023-11-14T22:13:20Z", ` +
        `not ${inspect(time)}.`,
    );
  }

  #parse(text: string): number {
    const match = ISO_8601.exec(text);
    if (match === null) return DECIMAL.test(text) ? Number(text) : Number.NaN;
    const [, year, month, day, hour = 0, minute = 0, second = 0, fraction = "", zone] = match;
    const date = new Date(0);
    const midnight = date.setUTCFullYear(+year, +month - 1, +day) / 1000;
    // `Date` moves an impossible date, such as 30 February, into another month.
    if (date.getUTCMonth() !== +month - 1) return Number.NaN;
    const local = midnight + +hour * 3600 + +minute * 60 + +second;
    const offset = zone === undefined ? this.#offsetOfLocal(local) : parseOffset(zone);
    const micros = Math.round(Number(fraction.slice(0, 7).padEnd(7, "0")) / 10);
    return fromMicros((local - offset) * 1e6 + micros);
  }

  #offsetOfLocal(local: number): number {
    if (this.#timezone === "UTC") return 0;
    const day = Math.floor(local / DAY);
    let offsets = this.#offsetsByDay.get(day);
    if (offsets === undefined) {
      if (this.#offsetsByDay.size === MAX_CACHED_DAYS) this.#offsetsByDay.clear();
      offsets = this.#offsetsBetween((day - 1) * DAY, (day + 2) * DAY);
      this.#offsetsByDay.set(day, offsets);
    }
    return local < offsets.change ? offsets.before : offsets.after;
  }

  /**
   * Returns the zone's UTC offsets at `from` and `to`, and the local time of the change between them, which it finds by
   * binary search. The two times are three days apart, and no zone changes twice within three days.
   */
  #offsetsBetween(from: number, to: number): Offsets {
    const [before, after] = [this.#offsetAt(from), this.#offsetAt(to)];
    let [low, high] = [from, to];
    while (before !== after && high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (this.#offsetAt(middle) === before) low = middle;
      else high = middle;
    }
    // The local times that occur twice, or not at all, keep the offset from before the change.
    return { before, after, change: high + Math.max(before, after) };
  }

  #offsetAt(seconds: number): number {
    this.#format ??= new Intl.DateTimeFormat("en-US", { timeZone: this.#timezone, timeZoneName: "longOffset" });
    return parseOffset(this.#format.format(seconds * 1000).split("GMT")[1]);
  }
}

/** Reads an offset such as `+01`, `-0330` or `+00:53:28` as seconds. Text without digits, such as `Z`, is 0. */
function parseOffset(text: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = text.match(/\d\d/g) ?? [];
  return (text[0] === "+" ? 1 : -1) * (+hours * 3600 + +minutes * 60 + +seconds);
}
