/** Matches the control characters except the tab, and the other characters that XML does not allow. */
const UNPRINTABLE = /(?!\t)[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu;

/** Escapes the control characters in a user's text, so that a terminal shows them and does not act on them. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return hex.length > 2 ? `\\u${hex}` : `\\x${hex.padStart(2, "0")}`;
  });
}

/** Like `printable`, but keeps the line breaks. Every line after the first starts with `indent`. */
export function printableLines(text: string, indent = ""): string {
  return text.trimEnd().split(/\r?\n/).map(printable).join(`\n${indent}`);
}
