import { quote } from "../../base/suggest.ts";
import type { Path } from "../problems.ts";
import { type FluxFiles, refuseJava } from "./flux-files.ts";
import { type Call, callsOf } from "./flux-shell.ts";
import type { FluxValue } from "./flux-value.ts";
import type { Keys, Translated, Translation } from "./translation.ts";

const PACKAGE = "org.apache.storm.kafka.spout";
export const KAFKA_SPOUT = `${PACKAGE}.KafkaSpout`;

/** The fields that Storm's `DefaultRecordTranslator` emits. */
const FIELDS = ["topic", "partition", "offset", "key", "value"];

/**
 * Matches the methods that only tune Storm's Kafka client. They do not change which tuples are emitted, so they are
 * ignored.
 */
const TUNING =
  /^set(PollTimeoutMs|OffsetCommitPeriodMs|MaxUncommittedOffsets|PartitionRefreshPeriodMs|Retry|ProcessingGuarantee|TupleTrackingEnforced|EmitNullTuples|MetricsTimeBucketSizeInSecs)$/;

/**
 * Matches the consumer properties that would change the tuples or the connection, and that the `kafka` built-in has no
 * option for.
 */
const UNSUPPORTED_PROPERTY = /^(ssl|sasl|interceptor)\./;

const STARTS = {
  EARLIEST: "earliest",
  UNCOMMITTED_EARLIEST: "earliest",
  LATEST: "latest",
  UNCOMMITTED_LATEST: "latest",
};
const FORMATS = {
  "org.apache.kafka.common.serialization.StringDeserializer": "text",
  "org.apache.kafka.common.serialization.ByteArrayDeserializer": "bytes",
};
const USES_TLS = { PLAINTEXT: false, SASL_PLAINTEXT: false, SSL: true, SASL_SSL: true };
const MECHANISMS = { PLAIN: "plain", "SCRAM-SHA-256": "scram-sha-256", "SCRAM-SHA-512": "scram-sha-512" };

/** Translates Storm's `KafkaSpout` to a spout that uses the `kafka` built-in. */
export function translateKafka(spout: FluxValue, path: Path, files: FluxFiles, translation: Translation): Translated {
  const argumentOf = (object: FluxValue) => files.follow(object.get("constructorArgs").get(0).get("ref"));
  const config = argumentOf(spout);
  const builder = config && argumentOf(config);
  if (!builder) return translation.placeholderFor(path);
  const className = builder.get(builder.get("factory").isSet ? "factory" : "className").value;
  if (className !== "builder" && className !== `${PACKAGE}.KafkaSpoutConfig$Builder`) {
    refuseJava(builder, "the Kafka spout's configuration", "use KafkaSpoutConfig$Builder");
    return translation.placeholderFor(path);
  }

  const args = builder.get(className === "builder" ? "factoryArgs" : "constructorArgs");
  const [brokers, topics] = [args.get(0), args.get(1)];
  if (topics.get("ref").isSet || args.items().length !== 2) {
    args.refuse(
      'expected the brokers and a list of topics, as in ["localhost:9092", ["orders"]]; a pattern or filter is not read',
    );
    return translation.placeholderFor(path);
  }
  translation.setOrigin([...path, "with"], builder.place);
  translation.setOrigin([...path, "with", "brokers"], brokers.place);
  translation.setOrigin([...path, "with", "topic"], topics.place);
  const options: Keys = {
    brokers: brokers.text(),
    topic: Array.isArray(topics.value) ? topics.texts() : topics.text(),
    format: "text",
  };
  for (const call of callsOf(builder)) Object.assign(options, optionsOfCall(call, files));
  return { use: "kafka", with: options, outputs: FIELDS };
}

function optionsOfCall({ method, args, at }: Call, files: FluxFiles): Keys {
  const [first, second] = args;
  if (method === "setProp" && second) return optionsOfProperty(first.text() ?? "", second);
  if (method === "setProp" && first && !first.get("ref").isSet) {
    return Object.assign({}, ...first.entries().map(([key, value]) => optionsOfProperty(key, value)));
  }
  if (method === "setGroupId" && first) return { group: first.text() };
  if (method === "setFirstPollOffsetStrategy" && first) return { start: choose(first, STARTS) };
  if (method === "setRecordTranslator" && first) {
    const translator = files.follow(first.get("ref"));
    if (translator && translator.get("className").value !== `${PACKAGE}.DefaultRecordTranslator`) {
      refuseJava(translator, "the record translator", `remove it, and let the bolts read [${FIELDS.join(", ")}]`);
    }
  } else if (!TUNING.test(method)) {
    at.refuse(`the kafka spout has nothing like this use of ${quote(method)}; remove it`);
  }
  return {};
}

function optionsOfProperty(key: string, value: FluxValue): Keys {
  switch (key) {
    case "bootstrap.servers":
      return { brokers: value.text() };
    case "group.id":
      return { group: value.text() };
    case "value.deserializer":
      return { format: choose(value, FORMATS) };
    case "key.deserializer":
      choose(value, FORMATS);
      return {};
    case "security.protocol":
      return { tls: choose(value, USES_TLS) };
    case "sasl.mechanism":
      return { sasl: choose(value, MECHANISMS) };
    case "sasl.jaas.config": {
      const option = (name: string) =>
        new RegExp(`\\b${name}\\s*=\\s*(["'])((?:\\\\.|.)*?)\\1`).exec(value.text() ?? "")?.[2].replace(/\\(.)/g, "$1");
      return { username: option("username"), password: option("password") };
    }
    default:
      if (UNSUPPORTED_PROPERTY.test(key))
        value.refuse(`${quote(key)} does not carry over; use the kafka spout's own options in a topology file`);
      return {};
  }
}

function choose<Choice>(value: FluxValue, choices: Record<string, Choice>): Choice | undefined {
  const text = value.text();
  if (text === undefined) return undefined;
  if (Object.hasOwn(choices, text)) return choices[text];
  value.refuse(`the kafka spout has nothing like ${quote(text)}; it takes ${Object.keys(choices).join(", ")}`);
  return undefined;
}
