import { Bolt, type Tuple } from "polybolt/adapter";

type Input = { word: string };

const COMMON = new Set(["a", "and", "of", "the"]);

/** Passes on every word except the most common ones. */
export class Sift extends Bolt<Input> {
  override process(tuple: Tuple<Input>): void {
    const word = tuple.get("word");
    if (!COMMON.has(word.toLowerCase())) this.emit([word]);
  }
}

new Sift().run();
