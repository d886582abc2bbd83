import type { Emit } from "../../model/task.ts";
import type { Component } from "../../model/topology.ts";
import type { Edge } from "./edge.ts";
import type { OutputStream, Route } from "./output-stream.ts";

type CreateStream = (name: string, fields: readonly string[]) => OutputStream;

/** All the streams of one task. */
export class OutputStreams {
  readonly all: readonly OutputStream[];
  readonly edges: readonly Edge[];
  private readonly byName: ReadonlyMap<string, OutputStream>;
  private readonly create: CreateStream;

  constructor(outputs: Component["outputs"], create: CreateStream) {
    this.create = create;
    this.byName = new Map([...outputs].map(([name, fields]) => [name, create(name, fields)]));
    this.all = [...this.byName.values()];
    this.edges = this.all.flatMap(({ route }) => route.edges);
  }

  /** The time that the slowest reader needs for what the task has sent since the last call. */
  takeWorkMs(): number {
    let slowest = 0;
    for (const stream of this.all) slowest = Math.max(slowest, stream.takeWorkMs());
    return slowest;
  }

  /**
   * Returns the route of an emit, and in `refusal` the reason if it cannot be sent. An undeclared stream gets a route
   * with no edges.
   */
  routeFor(emit: Pick<Emit, "stream" | "directTask" | "refusal">): { route: Route; refusal: string | undefined } {
    const { directTask } = emit;
    const stream = this.byName.get(emit.stream) ?? this.create(emit.stream, []);
    const refusal = emit.refusal ?? stream.whyUnroutable(directTask);
    return { route: (directTask !== undefined && stream.directRoute(directTask)) || stream.route, refusal };
  }
}
