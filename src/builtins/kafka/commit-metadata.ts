/**
 * What a host stores in the group beside each offset, as text such as `polybolt v1 state=… host=… topic=…`. Every field
 * may be missing, because other tools can commit offsets too.
 */
export interface CommitMetadata {
  /** A random id of the bolts' state that includes the records below the offset. Only a host with state sets it. */
  readonly state?: string;
  /** The name of the machine whose state includes the records below the offset. It is used only in messages. */
  readonly host?: string;
  /** An id that the committing spout also keeps in its checkpoint, so that it can recognise its own commits. */
  readonly reader?: string;
  /** The ids of the cluster and the topic that the offset belongs to. */
  readonly cluster?: string;
  readonly topic?: string;
  /**
   * An offset from which there is no record to emit up to the committed offset, only markers, aborted records or gaps.
   */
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
