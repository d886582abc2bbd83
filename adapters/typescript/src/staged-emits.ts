import type { Anchor, InputId, Outbox, Route } from "./outbox.ts";

/** The emits of one call, kept back so that they can be dropped if it throws. */
export class StagedEmits {
  /** The anchor of an emit that names none. */
  anchor: Anchor = null;
  // The arrays are overwritten rather than emptied, which would reallocate them for every input.
  readonly values: unknown[] = [];
  /** Where the next tuple's values go. */
  end = 0;
  readonly #routes: Route[] = [];
  readonly #anchors: Anchor[] = [];
  #count = 0;

  /** Takes in the values that have been put at `end`. */
  add(route: Route, anchor: Anchor): void {
    this.#routes[this.#count] = route;
    this.#anchors[this.#count++] = anchor;
    this.end += route.width;
  }

  sendTo(outbox: Outbox): void {
    for (let i = 0, start = 0; i < this.#count; i++) {
      const route = this.#routes[i];
      outbox.boltEmit(route, this.values, start, this.#anchors[i]);
      start += route.width;
    }
    this.clear();
  }

  clear(): void {
    this.#count = 0;
    this.end = 0;
  }

  isAnchoredTo(id: InputId): boolean {
    const anchors = this.#anchors.slice(0, this.#count);
    return anchors.some((anchor) => anchor === id || (Array.isArray(anchor) && anchor.includes(id)));
  }
}
