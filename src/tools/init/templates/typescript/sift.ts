import { Bolt, type Tuple } from "polybolt/adapter";

type Input = { word: string };

const COMMON = new Set(["a", "and", "of", "the"]);

/** Passes on all but the commonest words. */
export class Sift extends Bolt<Input> {
  override process(tuple: Tuple<Input>): void {
    const word = tuple.get("word");
    if (!COMMON.has(word.toLowerCase())) this.emit([word]);
  }
}

new Sift().run();
