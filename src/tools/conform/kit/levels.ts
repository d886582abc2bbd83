export interface Level {
  readonly name: string;
  /**
   * The codecs that the handshake offers for the batch protocol at this level. If this is undefined, the batch protocol
   * is not offered, and the child speaks the classic protocol.
   */
  readonly codecs?: readonly string[];
  readonly features?: readonly string[];
}

export const STATE_LEVEL: Level = { name: "state", codecs: ["msgpack", "json"], features: ["state"] };

/**
 * The levels of the protocol at which an adapter can be tested. To add a level, add an entry here, state its rules in
 * protocol/, and list it under `levels` in its cases.
 */
export const LEVELS: readonly Level[] = [
  { name: "classic" },
  { name: "batch", codecs: ["json"] },
  { name: "msgpack", codecs: ["msgpack"] },
  STATE_LEVEL,
  { ...STATE_LEVEL, name: "event-time", features: ["state", "event-time"] },
];

export function protocolOf(level: Level): "classic" | "batch" {
  return level.codecs === undefined ? "classic" : "batch";
}
