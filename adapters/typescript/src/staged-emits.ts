import type { Anchor, InputId, Outbox, Route } from "./outbox.ts";

/** Holds the emits of one call of a hook until the call ends, so that they can be dropped if it throws. */
export class StagedEmits {
  /** The anchor for an emit that has no `anchors` option. */
  anchor: Anchor = null;
  // `clear` does not empty `values`, `#routes` or `#anchors`, and later emits overwrite them. Emptying them would make
  // V8 allocate them again for every input.
  readonly values: unknown[] = [];
  /** The index in `values` at which the next tuple's values must be written. */
  end = 0;
  readonly #routes: Route[] = [];
  readonly #anchors: Anchor[] = [];
  #count = 0;

  /** Records an emit whose values the caller has already written to `values`, starting at `end`. */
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
