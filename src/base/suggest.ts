import { distance } from "fastest-levenshtein";
import { printable } from "./printable.ts";

const MOST_LISTED = 20;

/** Puts a user's text in quotes, and escapes its control characters so that a terminal shows them. */
export function quote(text: string): string {
  return `"${printable(text)}"`;
}

/** Returns the choice that the user most likely meant by `written`, or undefined if no choice is close enough. */
export function nearest(written: string, choices: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.min(written.length - 1, Math.max(2, Math.floor(written.length / 4))) + 1;
  for (const choice of choices) {
    const edits = distance(written.toLowerCase(), choice.toLowerCase());
    if (edits < bestDistance) [best, bestDistance] = [choice, edits];
  }
  return best;
}

/** Returns the end of a message about an unknown name. It suggests the nearest choice, or else lists the choices. */
export function suggest(written: string, choices: Iterable<string>): string {
  const all = [...choices];
  const likely = nearest(written, all);
  if (likely !== undefined) return `did you mean ${quote(likely)}?`;
  if (all.length === 0) return "it has none";
  return `choose from ${all.slice(0, MOST_LISTED).join(", ")}${all.length > MOST_LISTED ? ", …" : ""}`;
}
