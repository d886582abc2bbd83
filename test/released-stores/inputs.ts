// The input of the stored runs. `before` had been read at the checkpoint, and `after` is left for the resumed run.
// The archives hold this input, so it cannot change unless they are written again.

export interface Event {
  id: number;
  key: string;
  time: number;
}

const EPOCH = 1_600_000_000;
const YEAR_2100 = 4_102_444_800;

const event = (id: number, key: string, seconds: number): Event => ({ id, key, time: EPOCH + seconds });

/** The windows allow 20 s of lateness, so their stored watermark is at 80 s, and only that makes this event late. */
export const LATE_EVENT = event(11, "a", 5);

export const EVENTS = {
  before: [
    ...[event(1, "a", 1), event(2, "a", 4), event(3, "b", 12), event(4, "a", 55), event(5, "a", 75)],
    ...[event(6, "a", 82), event(7, "b", 85), event(8, "b", 99), event(9, "żółw", 99.25), event(10, "a", 100)],
  ],
  // Event 12 joins the two open sessions of "b".
  after: [LATE_EVENT, event(12, "b", 92), event(13, "a", 104), event(14, "żółw", 105), event(15, "b", 140)],
};

/** Wall-clock timers. Setting a key again moves its timer, and null cancels it. */
export const REMINDERS = {
  before: ["kept", "moved", "cancelled"].map((key) => ({ key, at: YEAR_2100 + 0.5 })),
  after: [
    { key: "moved", at: YEAR_2100 + 60.5 },
    { key: "cancelled", at: null },
  ],
};

/** Pairs of an amount and a note, as JSON text. Amounts above 3 failed, and are dead letters. */
export const ORDERS = {
  before: [
    [2, '"fine"'],
    [100, '[9223372036854775807,1.0,"żółw 🐢"]'],
    [200, '{"b":null,"a":[true]}'],
  ],
  after: [[1000, '"new"']],
} as const;

/** One of each kind of value that a `fields` grouping hashes, as JSON text. */
export const GROUPED_VALUES = [
  ...['"a"', '"b"', '"c"', '""', '"żółw 🐢"', `"${"long ".repeat(20)}"`, "0", "7", "-7", "9223372036854775807"],
  ...["2.5", "3.0", "true", "false", "null", "[]", '[1,"a"]', '{"b":1,"a":[2]}', '{"$polybolt":["bytes","AP8="]}'],
];

export const jsonLines = (rows: readonly object[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

export const orderLine = ([amount, note]: readonly [number, string]) => `{"amount":${amount},"note":${note}}\n`;

export const valueLine = (value: string) => `{"value":${value}}\n`;

/** Each language's script, and how many sample keys and values it stores. */
export const LANGUAGES = {
  python: { script: "components.py", keys: 14, values: 21 },
  ruby: { script: "components.rb", keys: 17, values: 17 },
  php: { script: "components.php", keys: 11, values: 20 },
  typescript: { script: "components.ts", keys: 13, values: 23 },
};
