import { quote, suggest } from "../base/suggest.ts";
import type { Declaration } from "./context.ts";
import type { Problems } from "./problems.ts";

/** Checks each spout's `after`: it must name other spouts, and no spout may end up waiting for itself. */
export function checkStartOrder(declarations: readonly Declaration[], problems: Problems): void {
  const spouts = new Map(
    declarations.filter(({ role }) => role === "spout").map(({ name, spec }) => [name, spec.after ?? []]),
  );
  for (const [name, after] of spouts) {
    for (const [index, other] of after.entries()) {
      const place = ["spouts", name, "after", index];
      const awaited = new Set([other]);
      for (const each of awaited) for (const next of spouts.get(each) ?? []) awaited.add(next);
      if (awaited.has(name))
        problems.add(place, `${quote(name)} would wait for itself, and so never start; remove this`);
      else if (declarations.some((declared) => declared.name === other && declared.role === "bolt"))
        problems.add(place, `${quote(other)} is a bolt; name the spout that feeds it`);
      else if (!spouts.has(other))
        problems.add(place, `there is no spout ${quote(other)}; ${suggest(other, spouts.keys())}`);
    }
  }
}
