import { quote } from "../base/suggest.ts";

const PLACEHOLDER = /\$\$\{|\$\{[^}]*\}?/g;
const REFERENCE = /^\$\{([A-Za-z_]\w*)(?::-((?:(?!\$\{).)*))?\}$/s;

/** Replaces `${NAME}` and `${NAME:-default}` from the environment, and `$${` by `${`. The result is not read again. */
export function substitute(text: string, complain: (message: string) => void, used?: (name: string) => void): string {
  return text.replace(PLACEHOLDER, (placeholder) => {
    if (placeholder === "$${") return "${";
    const [, name, fallback] = REFERENCE.exec(placeholder) ?? [];
    if (name === undefined) {
      complain(`cannot read ${quote(placeholder)}; write \${NAME} or \${NAME:-default}, or $\${ for a literal \${`);
      return placeholder;
    }
    used?.(name);
    const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    if (fallback !== undefined) return value || fallback;
    if (value === undefined) {
      complain(`the environment variable ${name} is not set; set it, or give a default as in \${${name}:-value}`);
    }
    return value ?? placeholder;
  });
}

/** Variables are text, so where a number or a boolean is wanted, text that spells one counts as one. */
export function fromText(text: string, types: readonly string[]): string | number | boolean {
  if ((types.includes("integer") || types.includes("number")) && /^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  if (types.includes("boolean") && (text === "true" || text === "false")) return text === "true";
  return text;
}
