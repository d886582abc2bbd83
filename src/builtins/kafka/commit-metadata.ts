/**
 * What a host stores in the group beside each offset, as text such as `polybolt v1 state=… host=… topic=…`. Every field
 * may be missing, because other tools can commit offsets too.
 */
export interface CommitMetadata {
  /** The id of the state that has counted the records below the offset. */
  readonly state?: string;
  /** The name of the machine that has that state. It is used only in messages. */
  readonly host?: string;
  /** The id of the reader that made the commit. See `Positions`. */
  readonly reader?: string;
  /** The ids of the cluster and the topic that the offset belongs to. */
  readonly cluster?: string;
  readonly topic?: string;
  /** See `Position.recordsEnd`. */
  readonly records_end?: string;
}

const PREFIX = "polybolt v1 ";

export function formatCommitMetadata(metadata: CommitMetadata): string {
  const fields = Object.entries(metadata).map(([name, value]) => `${name}=${value}`);
  return PREFIX + fields.join(" ");
}

export function parseCommitMetadata(text: string): CommitMetadata {
  if (!text.startsWith(PREFIX)) return {};
  return Object.fromEntries(Array.from(text.matchAll(/(\w+)=(\S*)/g), ([, name, value]) => [name, value]));
}
