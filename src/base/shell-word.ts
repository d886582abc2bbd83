/** Quotes an argument if a shell needs that, so that the user can copy a command from a message and run it. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
