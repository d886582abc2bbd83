import { MARKER } from "../../../values/value.ts";
import { type Side, showFrame } from "../decode/conversation-reader.ts";
import { unescapeValue } from "../decode/escapes.ts";
import type { Frame } from "../decode/frames.ts";
import type { ValueMap } from "../decode/value.ts";
import { BatchChecker } from "./batch-checker.ts";
import { checkSchema, type ProtocolChecker, RuleError } from "./checker.ts";
import { ClassicChecker } from "./classic-checker.ts";
import { type Message, plainMessage, type Role } from "./message.ts";

export interface Violation {
  readonly rule: string;
  readonly from: Side;
  /** What was sent, and what is wrong with it. */
  readonly problem: string;
}

const FRAME_RULES = {
  host: { "classic-json": "C1", "classic-msgpack": "C1", "batch-json": "B3", "batch-msgpack": "B3" },
  child: { "classic-json": "C2", "classic-msgpack": "C2", "batch-json": "B4", "batch-msgpack": "B6" },
};

/**
 * Checks the frames between the host and one child against every protocol rule that can be judged from the frames
 * alone. Both `polybolt conform` and `polybolt run --strict` use it.
 */
export class Monitor {
  readonly #role: Role;
  #handshake: Message | undefined;
  #checker: ProtocolChecker | undefined;
  #replySeen = false;

  constructor(role: Role) {
    this.#role = role;
  }

  /** Gives the first rule that this frame breaks, if it breaks any. */
  check(from: Side, frame: Frame): Violation | undefined {
    try {
      if (from === "host") this.#checkHost(frame);
      else this.#checkChild(frame);
      return undefined;
    } catch (error) {
      if (!(error instanceof RuleError)) throw error;
      const shown = showFrame(frame, 200);
      return { rule: error.rule, from, problem: error.message === "" ? shown : `${shown}: ${error.message}` };
    }
  }

  #checkHost(frame: Frame): void {
    if (frame.kind === "message" && Array.isArray(frame.value)) {
      this.#checker?.checkHostList(frame.value);
      return;
    }
    const message = plainMessage(mapIn("host", frame));
    if (this.#handshake === undefined) {
      this.#handshake = message;
      checkSchema("C1", "handshake-host", "handshake", message);
    } else {
      this.#checker?.checkHostMessage(message);
    }
  }

  #checkChild(frame: Frame): void {
    // After an invalid reply to the handshake, it is unknown which protocol follows, so nothing more is checked.
    if (this.#replySeen && this.#checker === undefined) return;
    const isReply = !this.#replySeen;
    this.#replySeen ||= frame.kind !== "stray";
    const exact = mapIn("child", frame);
    if (isReply) {
      this.#checker = this.#checkReply(plainMessage(exact));
    } else {
      this.#checker?.checkChildMessage(plainMessage(exact));
      checkSpelling(frame, exact);
    }
  }

  #checkReply(reply: Message): ProtocolChecker {
    const { polybolt: offer, context } = this.#handshake ?? {};
    const outputs = context?.["stream->outputfields"];
    const { polybolt: accepted, ...classic } = reply;
    checkSchema("C9", "handshake-child", "handshake", classic);
    if (accepted === undefined) return new ClassicChecker(this.#role, outputs);
    if (offer === undefined) throw new RuleError("N2", "nothing was offered");
    checkSchema("N1", "handshake-child", "handshake", reply);
    const { version = 0, codec = "", role = this.#role, hooks = [], features = [] } = accepted;
    if (!offer.versions?.includes(version)) throw new RuleError("N1", `version ${version} was not offered`);
    if (!offer.codecs?.includes(codec)) throw new RuleError("N1", `${codec} was not offered`);
    for (const feature of ["state", "event-time"]) {
      if (features.includes(feature) && !offer.features?.includes(feature))
        throw new RuleError("N8", `${feature} was not offered`);
    }
    if (features.includes("concurrency") && !offer.concurrency)
      throw new RuleError("N8", "concurrency was not offered");
    return new BatchChecker({ role, hooks, features }, outputs);
  }
}

function mapIn(from: Side, frame: Frame): ValueMap {
  const rule = FRAME_RULES[from][frame.framing];
  if (frame.kind === "message") {
    const { value } = frame;
    if (value instanceof Map && [...value.keys()].every((key) => typeof key === "string")) return value;
    throw new RuleError(rule, "it is no map with text keys");
  }
  if (frame.kind === "malformed") throw new RuleError(rule, frame.problem);
  const fromBatchChild = from === "child" && frame.framing.startsWith("batch");
  if (frame.kind === "oversized") throw new RuleError(fromBatchChild ? "B7" : rule, "it is larger than 128 MiB");
  throw new RuleError(fromBatchChild ? "B8" : rule, "");
}

function checkSpelling(frame: Frame, exact: ValueMap): void {
  const json = frame.kind === "message" ? frame.json : undefined;
  if (frame.framing === "batch-json") {
    const [firstKey] = exact.keys();
    if (firstKey !== "command") throw new RuleError("B5", `its first key is ${firstKey}`);
    if (json?.bareWord) throw new RuleError("V5", "it holds a bare NaN or Infinity");
  }
  if (json?.escapedMarker) throw new RuleError("V8", `it spells ${MARKER} with a backslash escape`);
  if (exact.get("command") !== "emit" || !frame.bytes.includes(MARKER)) return;
  try {
    unescapeValue(exact.get("values") ?? exact.get("tuple") ?? null);
  } catch (error) {
    throw new RuleError("V6", (error as Error).message);
  }
}
