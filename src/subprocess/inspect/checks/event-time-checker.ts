import { RuleError } from "./checker.ts";
import { idsIn, type Message } from "./message.ts";

/** A bolt rounds the times that it reports to whole microseconds. */
const ROUNDING_SECONDS = 1e-6;

/** Checks those rules of the `event-time` level in protocol/state.md that can be judged from the messages alone. */
export class EventTimeChecker {
  #isOnEventTime = false;

  /**
   * Checks a child's `sync` or `fail` against the event-time rules. `request` is the request that the child is
   * answering, or an empty message if there is none.
   */
  checkChildMessage(message: Message, request: Message): void {
    if (message.command === "sync") this.#checkSync(message, request);
    else if (message.command === "fail" && message.reason !== undefined) checkRejection(message, request);
  }

  #checkSync(sync: Message, { command, count = 0, max_time = Infinity }: Message): void {
    if (sync.on_event_time !== undefined) {
      if (command !== "prepare") throw new RuleError("E2", "it does not answer prepare");
      this.#isOnEventTime = true;
    }
    if (sync.event_time !== undefined) {
      if (!this.#isOnEventTime) throw new RuleError("E2", "the sync of prepare had no on_event_time");
      if (sync.event_time > max_time + ROUNDING_SECONDS)
        throw new RuleError("E5", `its event_time is above the max_time ${max_time}`);
    }
    if ((sync.late ?? 0) > count) throw new RuleError("E9", `its request had ${count} tuples`);
    const owesOutputWatermark = command === "watermark" && this.#isOnEventTime && sync.error === undefined;
    if (owesOutputWatermark && sync.output_watermark === undefined)
      throw new RuleError("E10", "it has no output_watermark");
  }
}

function checkRejection({ ids = [], reason, times = [], error }: Message, request: Message): void {
  if (error !== undefined) throw new RuleError("E7", "it has both a reason and an error");
  const rejected = [...idsIn(ids)];
  if (times.length !== rejected.length)
    throw new RuleError("E7", `it has ${times.length} times for ${rejected.length} ids`);
  const first = request.id as number;
  const outsider = rejected.find((id) => !(id >= first && id < first + (request.count ?? 0)));
  if (outsider !== undefined) throw new RuleError("E7", `the tuple ${outsider} is not in the request that it answers`);
  if (reason === "future" && times.some((time) => time < (request.max_time ?? Infinity)))
    throw new RuleError("E5", "it rejects a time that is not above a max_time");
}
