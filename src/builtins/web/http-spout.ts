import type { ServerResponse } from "node:http";
import type { Rows } from "../../values/rows.ts";
import type { Builtin, BuiltinContext } from "../builtin.ts";
import type { Call } from "./call-queue.ts";
import { recordsOf } from "./json-body.ts";
import { MessageDecoder } from "./message-decoder.ts";
import { formatOptions, messageFields } from "./message-options.ts";
import { Rejection, respondJson } from "./responses.ts";
import { checkServer, serverOptions } from "./server-options.ts";
import { ServerSpout, type Service } from "./server-spout.ts";

export const httpSpout: Builtin = {
  name: "http",
  role: "spout",
  description: "Takes JSON or JSON lines by POST, and [answers](web.md#taking-requests) when they are processed.",
  guarantee:
    "The status of the answer says what happened. With 200, every record was processed and, if the topology uses " +
    "`state`, is in a checkpoint. With 207, the records that the answer lists are dead letters. With 503 or any " +
    "4xx, no record was taken. With 500, 504 or no answer, any of the records may have been taken.",
  options: {
    path: { type: "string", description: "The path to POST to.", default: "/" },
    ...formatOptions(["json", "keys"]),
    ...serverOptions(8080),
  },
  fields: messageFields(),
  maxParallelism: 1,
  check: (options) => [
    ...checkServer(options),
    ...(/^\/[\w./~-]*$/.test(options.path as string)
      ? []
      : [{ option: "path", message: "expected a path such as /events" }]),
  ],
  input: () => "requests",
  start: (context, events) => new ServerSpout(context, events, ingestion(context)),
};

function ingestion(context: BuiltinContext): Service {
  const decoder = new MessageDecoder(context);
  return {
    path: context.options.path as string,
    isPrefix: false,
    methods: ["POST"],
    accept(request, body, response) {
      let call: Call | undefined;
      decoder.decode(recordsOf(body, request.headers["content-type"]), {
        // `good` is called once, with all the rows. Only a bad record would cause several calls, and a bad record
        // rejects the whole request.
        good(rows) {
          call = batchCall(rows, response);
        },
        bad(index, reason) {
          throw new Rejection(400, `record ${index + 1} ${reason}`);
        },
      });
      if (!call) respondJson(response, 200, { processed: 0, set_aside: 0 });
      return call;
    },
  };
}

function batchCall(rows: Rows, response: ServerResponse): Call {
  const setAside: number[] = [];
  let ended = 0;
  const tally = () => ({
    processed: ended - setAside.length,
    set_aside: setAside.length,
    ...(setAside.length > 0 && { set_aside_records: setAside.sort((a, b) => a - b) }),
  });
  return {
    rows,
    replay: "host",
    settle(outcome, index, count) {
      if (outcome === "set aside") for (let record = 1; record <= count; record++) setAside.push(index + record);
      else ended += count;
      if (ended === rows.count) respondJson(response, setAside.length > 0 ? 207 : 200, tally());
    },
    giveUp(status, cause) {
      const error = `${cause}; the unfinished records may still be processed`;
      respondJson(response, status, { error, ...tally(), unfinished: rows.count - ended });
    },
  };
}
