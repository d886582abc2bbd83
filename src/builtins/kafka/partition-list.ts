const RANGE = /^\s*(\d{1,5})\s*(?:-\s*(\d{1,5})\s*)?$/;

/** Returns the numbers in a text such as `0-2,5`, or nothing if the text is not valid. */
export function parsePartitions(text: string): number[] | undefined {
  const numbers = new Set<number>();
  for (const item of text.split(",")) {
    const [, first, last = first] = RANGE.exec(item) ?? [];
    if (first === undefined || Number(last) < Number(first)) return undefined;
    for (let number = Number(first); number <= Number(last); number++) numbers.add(number);
  }
  return [...numbers];
}

/** A topic's name and a partition's number, as in `orders/3`. No topic has a slash in its name. */
export type PartitionKey = string;

export function keyOf(topic: string, partition: number): PartitionKey {
  return `${topic}/${partition}`;
}

export function splitKey(key: PartitionKey): { topic: string; partition: number } {
  const [topic, partition] = key.split("/");
  return { topic, partition: Number(partition) };
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyFor: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyFor(item));
    if (group) group.push(item);
    else groups.set(keyFor(item), [item]);
  }
  return groups;
}

/** Groups partitions under their topics, which is the form that Kafka's requests need. */
export function byTopic<Entry>(
  keys: Iterable<PartitionKey>,
  entryFor: (partition: number, key: PartitionKey) => Entry,
): { name: string; partitions: Entry[] }[] {
  return Array.from(
    groupBy(keys, (key) => splitKey(key).topic),
    ([name, ofTopic]) => ({ name, partitions: ofTopic.map((key) => entryFor(splitKey(key).partition, key)) }),
  );
}
