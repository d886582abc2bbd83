import { isUtf8 } from "node:buffer";
import type { IncomingMessage } from "node:http";
import type { Builtin, Options } from "../builtin.ts";
import { DrpcCall } from "./drpc-call.ts";
import { Rejection } from "./responses.ts";
import { checkServer, serverOptions } from "./server-options.ts";
import { ServerSpout, type Service } from "./server-spout.ts";

export const drpcSpout: Builtin = {
  name: "drpc",
  role: "spout",
  description:
    "Serves one function of Storm's [distributed RPC](web.md#distributed-rpc), which a `reply` sink answers.",
  guarantee:
    "The caller gets a result only when all tuples of its request have been processed and, if the topology uses " +
    "`state`, are in a checkpoint. If one of those tuples fails, the caller gets 500. The request is then neither " +
    "retried nor kept as a dead letter.",
  options: {
    function: { type: "string", description: "The function's name in `/drpc/FUNCTION`. By default the spout's name." },
    linear: {
      type: "boolean",
      description: "Emit `[request, args]`, as Storm's linear builder does, instead of `[args, return-info]`.",
      default: false,
    },
    ...serverOptions(3774),
  },
  fields: ({ linear }) => (String(linear) === "true" ? ["request", "args"] : ["args", "return-info"]),
  maxParallelism: 1,
  check: (options) => [
    ...checkServer(options),
    ...(options.function === undefined || /^\w[\w.-]*$/.test(options.function as string)
      ? []
      : [{ option: "function", message: "expected a name of letters, digits, _, . and -" }]),
  ],
  input: () => "requests",
  start: (context, events) => new ServerSpout(context, events, drpcService(context.component.name, context.options)),
};

function drpcService(spoutName: string, options: Options): Service {
  const path = `/drpc/${encodeURIComponent((options.function as string | undefined) ?? spoutName)}`;
  return {
    path,
    isPrefix: true,
    methods: ["GET", "POST"],
    accept: (request, body, response) => new DrpcCall(argsOf(request, path, body), options.linear === true, response),
  };
}

function argsOf({ url = "" }: IncomingMessage, path: string, body: Buffer): string {
  const inPath = url.slice(path.length + 1);
  if (url.includes("?") || (inPath !== "" && body.length > 0)) {
    throw new Rejection(400, `give the arguments either in the path, as ${path}/ARGS with ? as %3F, or as the body`);
  }
  if (!isUtf8(body)) throw new Rejection(400, "the body is not UTF-8 text");
  return inPath === "" ? new TextDecoder().decode(body) : decodeURIComponent(inPath);
}
