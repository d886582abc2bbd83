import { Bolt, type Tuple } from "polybolt/adapter";

type Input = { word: string };

/** Counts in `state`, which survives crashes, and emits the totals when the input has ended. */
export class Count extends Bolt<Input> {
  override process(tuple: Tuple<Input>): void {
    const word = tuple.get("word");
    this.state.set(word, (this.state.get(word) ?? 0) + 1);
  }

  override finish(): void {
    for (const [word, count] of this.state) this.emit([word, count]);
  }
}

new Count().run();
