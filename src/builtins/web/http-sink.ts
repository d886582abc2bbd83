import type { Builtin } from "../builtin.ts";
import { checkClient, checkRange, checkWait } from "./option-checks.ts";
import { PostingSink } from "./posting-sink.ts";

export const httpSink: Builtin = {
  name: "http",
  role: "bolt",
  description: "[Sends tuples](web.md#sending-requests) to a URL as JSON objects, in batches.",
  guarantee:
    "A tuple is acked when the server has answered its request with 2xx, so each tuple arrives at least once. If " +
    "the server refuses a tuple, only that tuple becomes a dead letter. Headers and tuples are sent only to the " +
    "origin of `url`.",
  options: {
    url: { type: "string", secret: true, required: true, description: "The URL to send the tuples to." },
    headers: { type: "map", secret: true, description: "Request headers, such as `Authorization`." },
    method: { type: "string", choices: ["POST", "PUT", "PATCH"], description: "The HTTP method.", default: "POST" },
    format: {
      type: "string",
      choices: ["jsonl", "json", "object"],
      description: "A body is JSON lines, a JSON list, or a single tuple.",
      default: "jsonl",
    },
    batch_size: { type: "integer", description: "The most tuples in a request.", default: 500 },
    timeout: { type: "duration", description: "How long a request may take before it is sent again.", default: "30s" },
    refuses_with_500: {
      type: "boolean",
      description: "The server answers 500 to a bad tuple. An outage with that status then makes dead letters too.",
      default: false,
    },
  },
  fields: [],
  maxParallelism: 64,
  check: (options) => [
    ...checkClient(options, "http"),
    ...checkRange(options, "batch_size", 1, 100_000),
    ...checkWait(options, "timeout"),
  ],
  start: (context, events) => new PostingSink(context, events),
};
