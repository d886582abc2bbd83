import type { Answer, Request } from "../../model/task.ts";
import { decodeRow } from "../../values/decode.ts";
import type { Builtin } from "../builtin.ts";
import { EndingError, SerialTask } from "../serial-task.ts";
import { deliver } from "./drpc-call.ts";

const SHAPES = "[result, return-info], or [request, result] for a linear drpc spout";

export const replySink: Builtin = {
  name: "reply",
  role: "bolt",
  description: `Returns results to the callers of \`drpc\` spouts. It takes ${SHAPES}.`,
  guarantee:
    "A caller gets the first result for its request. The sink acks and discards any later result, and any result " +
    "whose caller has disconnected.",
  options: {},
  fields: [],
  maxParallelism: 64,
  start: (_context, events) => new ReplySink(events),
};

class ReplySink extends SerialTask {
  protected readonly failure = "could not reply";

  protected async open(): Promise<void> {}

  protected async release(): Promise<void> {}

  protected async handle(request: Request): Promise<Answer> {
    if (request.command !== "tuples") return {};
    const { component, fields } = request.origin;
    const mismatch = `${component} sends [${fields.join(", ")}], but reply takes ${SHAPES}`;
    if (fields.length !== 2) throw new EndingError("fatal", `cannot reply: ${mismatch}`);
    let id = request.id;
    let firstGood = id;
    const ackGood = () => id > firstGood && this.events.ack([firstGood, id - firstGood]);
    for (const rows of request.parts) {
      for (let row = 0; row < rows.count; row++, id++) {
        if (deliver(decodeRow(rows, row))) continue;
        ackGood();
        this.events.fail([id, 1], `the tuple names no request: ${mismatch}`);
        firstGood = id + 1;
      }
    }
    ackGood();
    return {};
  }
}
