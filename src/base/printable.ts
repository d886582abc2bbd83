/** Control characters but the tab, and what else XML cannot hold. */
const UNPRINTABLE = /(?!\t)[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu;

/** Users' text with its control characters spelled out, so that a terminal shows them instead of obeying them. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return hex.length > 2 ? `\\u${hex}` : `\\x${hex.padStart(2, "0")}`;
  });
}

/** The same for text of several lines, each after the first being indented. */
export function printableLines(text: string, indent = ""): string {
  return text.trimEnd().split(/\r?\n/).map(printable).join(`\n${indent}`);
}
