import { Bolt, type Tuple } from "polybolt/adapter";

type Input = { line: string };

/** Emits each word of a line. */
export class Split extends Bolt<Input> {
  override process(tuple: Tuple<Input>): void {
    for (const word of tuple.get("line").match(/\S+/g) ?? []) this.emit([word]);
  }
}

new Split().run();
