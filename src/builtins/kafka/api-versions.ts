import { type API, createAPI, protocolAPIsById, type Reader, type ResponseParser, Writer } from "@platformatic/kafka";
import { brokerError, fatal } from "./errors.ts";

/**
 * The versions of one request that polybolt can send, with the preferred version first. Most requests have just one: a
 * version that is old enough for Redpanda and Kafka 2.5, and that Kafka 4 still has.
 */
export type Versions<Args extends unknown[], Result> = readonly API<Args, Result>[];

/** The API key and the version number of each version of one Kafka request, as needed to check a broker's support. */
export type VersionList = readonly { readonly key: number; readonly version: number }[];

/** The versions that one broker accepts, by API key. */
export type BrokerVersions = ReadonlyMap<number, { readonly min: number; readonly max: number }>;

/** What a client sends for a replica's id, an epoch or an offset that it does not have. */
export const NONE = -1;
export const READ_COMMITTED = 1;

const API_VERSIONS_KEY = 18;

/** The ApiVersions request, which asks a broker which versions it accepts. Every broker answers its version 0. */
export const apiVersionsApi = classicApi(
  API_VERSIONS_KEY,
  0,
  () => Writer.create(),
  (reader): BrokerVersions => {
    throwIfError(reader.readInt16());
    return new Map(readList(reader, () => [reader.readInt16(), { min: reader.readInt16(), max: reader.readInt16() }]));
  },
);

/** Returns the first of `versions` that the broker accepts. */
export function chooseVersion<List extends VersionList>(
  broker: BrokerVersions,
  versions: List,
): List[number] | undefined {
  return versions.find(({ key, version }) => {
    const range = broker.get(key);
    return range && range.min <= version && version <= range.max;
  });
}

/** Ends the task if the broker accepts no version of one of these requests. The message lists all that it lacks. */
export function requireVersions(broker: BrokerVersions, address: string, requests: readonly VersionList[]): void {
  const lacking = requests
    .filter((versions) => !chooseVersion(broker, versions))
    .map((versions) => {
      const [{ key }] = versions;
      const range = broker.get(key);
      const wanted = versions.map(({ version }) => version).reverse();
      const present = range ? `${range.min} to ${range.max}` : "none";
      return `${protocolAPIsById[key]} version ${wanted.join(" or ")} (it has ${present})`;
    });
  if (lacking.length === 0) return;
  throw fatal(
    `cannot use the broker at ${address}, which lacks ${lacking.join(" and ")}. ` +
      "Use Kafka 2.5 or later, or another broker that has these requests",
  );
}

/**
 * Defines one version of a Kafka request from before Kafka's "flexible" encoding. Such a version has fixed-size lengths
 * and no tagged fields.
 */
export function classicApi<Args extends unknown[], Result>(
  key: number,
  version: number,
  write: (...args: Args) => Writer,
  read: (reader: Reader) => Result,
): API<Args, Result> {
  return createAPI<Args, Result>(key, version, write, (_id, _key, _version, reader) => read(reader), false, false);
}

/** Reads an array in Kafka's older encoding, which has a fixed-size length and no tagged fields. */
export function readList<Item>(reader: Reader, readItem: () => Item): Item[] {
  return reader.readArray(readItem, false, false);
}

export function throwIfError(code: number, message?: string | null): void {
  if (code !== 0) throw brokerError(code, message);
}

/**
 * Wraps a response parser of the Kafka library, which throws if any partition has an error. The wrapper returns the
 * response instead, so that the caller can still use the other partitions.
 */
export function keepingErrors<Response>(parse: ResponseParser<Response>): ResponseParser<Response> {
  return (...args) => {
    try {
      return parse(...args);
    } catch (error) {
      const { response } = error as { response?: Response };
      if (!response) throw error;
      return response;
    }
  };
}
