import type { Emit } from "../../model/task.ts";
import type { Component } from "../../model/topology.ts";
import type { Outlet } from "./outlet.ts";

/** All the streams of one task. */
export class Outlets {
  private readonly byStream = new Map<string, Outlet>();
  private readonly create: (stream: string, fields: readonly string[]) => Outlet;

  constructor(outputs: Component["outputs"], create: (stream: string, fields: readonly string[]) => Outlet) {
    this.create = create;
    for (const [stream, fields] of outputs) this.byStream.set(stream, create(stream, fields));
  }

  get all(): Outlet[] {
    return [...this.byStream.values()];
  }

  get room(): number {
    let least = Infinity;
    for (const outlet of this.byStream.values()) least = Math.min(least, outlet.room);
    return least;
  }

  takeWorkMs(): number {
    let slowest = 0;
    for (const outlet of this.byStream.values()) slowest = Math.max(slowest, outlet.takeWorkMs());
    return slowest;
  }

  get overflowing(): boolean {
    for (const outlet of this.byStream.values()) if (outlet.overflowing) return true;
    return false;
  }

  /** An emit's outlet, and why it cannot go there, if so. An undeclared stream gets an outlet that leads nowhere. */
  admit(emit: Pick<Emit, "stream" | "directTask" | "refusal">): { outlet: Outlet; refusal: string | undefined } {
    const outlet = this.byStream.get(emit.stream) ?? this.create(emit.stream, []);
    return { outlet, refusal: emit.refusal ?? outlet.misfit(emit.directTask) };
  }
}
