import { quote, suggest } from "../base/suggest.ts";
import type { Input } from "../model/topology.ts";
import type { Context, Declaration } from "./context.ts";
import { resolveGrouping } from "./groupings.ts";
import type { Outputs } from "./outputs.ts";
import type { Path, Problems } from "./problems.ts";
import type { LooseInputSpec } from "./spec.ts";

interface Reader {
  readonly bolt: string;
  readonly direct: boolean;
}

/** Checks each bolt's inputs, and connects the bolt to the streams that it reads. */
export class Wiring {
  private readonly outputs: ReadonlyMap<string, Outputs | undefined>;
  private readonly context: Context;
  private readonly readers = new Map<string, Reader[]>();

  /** `outputs` maps each component's name to its streams, or to undefined if a problem has left them unknown. */
  constructor(outputs: ReadonlyMap<string, Outputs | undefined>, context: Context) {
    this.outputs = outputs;
    this.context = context;
  }

  async connect({ name, spec, path }: Declaration): Promise<Input[]> {
    const { problems } = this.context;
    const inputs: Input[] = [];
    for (const [index, input] of (spec.inputs ?? []).entries()) {
      const place = [...path, "inputs", index];
      const { from, stream = "default" } = input;
      const fields = this.fieldsOf(input, place, problems);
      const grouping = await resolveGrouping(input, fields, place, this.context);
      if (from === undefined || !fields || !grouping) continue;
      this.addReader(from, stream, { bolt: name, direct: grouping.type === "direct" }, place, problems);
      inputs.push({ from, stream, grouping, groupingNamed: input.grouping !== undefined });
    }
    return inputs;
  }

  /** Returns the fields of the stream that an input reads, or undefined if a problem leaves them unknown. */
  private fieldsOf(input: LooseInputSpec, place: Path, problems: Problems): readonly string[] | undefined {
    const { from, stream = "default" } = input;
    const fromPlace = [...place, "from"];
    const streamPlace = [...place, "stream"];
    if (from === undefined) {
      if (!problems.explains(place) && !problems.explains(fromPlace)) {
        problems.add(place, 'this input has no source; add "from" with the name of a component');
      }
      return undefined;
    }
    if (!this.outputs.has(from)) {
      if (!problems.explains(["spouts"])) {
        problems.add(fromPlace, `unknown component ${quote(from)}; ${suggest(from, this.outputs.keys())}`);
      }
      return undefined;
    }
    const streams = this.outputs.get(from);
    if (!streams || problems.explains(streamPlace)) return undefined;

    if (streams.size === 0) {
      const isSink = this.context.top.bolts?.[from]?.use !== undefined;
      const cause = isSink ? "is a sink, so read from what feeds it" : 'declares none, so give it "outputs"';
      problems.add(fromPlace, `there is no stream to read: ${quote(from)} ${cause}`);
    } else if (!streams.has(stream)) {
      problems.add(streamPlace, `${quote(from)} has no stream ${quote(stream)}; ${suggest(stream, streams.keys())}`);
    }
    return streams.get(stream);
  }

  private addReader(from: string, stream: string, reader: Reader, place: Path, problems: Problems): void {
    const described = `stream ${quote(stream)} of ${quote(from)}`;
    const readers = this.readers.get(described) ?? [];
    const conflicting = readers.find(({ direct }) => direct !== reader.direct);
    const { spouts, bolts } = this.context.top;
    if (readers.some(({ bolt }) => bolt === reader.bolt)) {
      problems.add(place, `this bolt already reads ${described}; remove one of the two inputs`);
    } else if (reader.direct && (spouts?.[from] ?? bolts?.[from])?.use !== undefined) {
      problems.add([...place, "grouping"], `the built-in ${quote(from)} never emits directly; use another grouping`);
    } else if (conflicting) {
      problems.add(
        [...place, "grouping"],
        `${quote(conflicting.bolt)} reads ${described} ${conflicting.direct ? "with" : "without"} the direct grouping, ` +
          "and a stream is direct for all of its readers or for none; declare a second stream",
      );
    } else {
      this.readers.set(described, [...readers, reader]);
    }
  }
}
