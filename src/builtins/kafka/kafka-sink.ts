import type { Builtin } from "../builtin.ts";
import { CONNECTION_OPTIONS, checkConnection, checkTopics } from "./options.ts";
import { ProducingSink } from "./producing-sink.ts";

export const kafkaSink: Builtin = {
  name: "kafka",
  role: "bolt",
  description: "Writes each tuple to a Kafka topic as a record. See [Kafka](kafka.md).",
  guarantee:
    "A tuple is acked when every in-sync replica has its record. A tuple that the broker refuses becomes a dead " +
    "letter. A lost connection neither repeats nor reorders records, but records may be repeated after the host is " +
    "killed.",
  options: {
    topic: { type: "string", required: true, description: "The topic to write to. It must exist." },
    key: { type: "list", description: "The fields that make the record's key, and so choose its partition." },
    partitioner: {
      type: "string",
      choices: ["fields", "murmur2", "crc32"],
      default: "fields",
      description:
        "Place keys as the `fields` grouping does, as Kafka's Java producer does (`murmur2`), or as librdkafka does (`crc32`).",
    },
    value: { type: "string", description: "The field that is the record's value. By default all, as a JSON object." },
    headers: { type: "string", description: "The field that holds a map of the record's headers." },
    compression: {
      type: "string",
      choices: ["none", "gzip", "snappy", "lz4"],
      default: "none",
      description: "How to compress batches.",
    },
    ...CONNECTION_OPTIONS,
  },
  fields: [],
  maxParallelism: 1,
  check: (options) => [...checkTopics([options.topic as string]), ...checkConnection(options)],
  start: (context, events) => new ProducingSink(context, events),
};
