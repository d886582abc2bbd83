import { quote } from "../base/suggest.ts";

const PLACEHOLDER = /\$\$\{|\$\{[^}]*\}?/g;
const REFERENCE = /^\$\{([A-Za-z_]\w*)(?::-((?:(?!\$\{).)*))?\}$/s;

/**
 * Replaces `${NAME}` and `${NAME:-default}` with values from the environment, and replaces `$${` with `${`. A
 * placeholder inside a variable's value is not replaced.
 */
export function substitute(text: string, onProblem: (message: string) => void, used?: (name: string) => void): string {
  return text.replace(PLACEHOLDER, (placeholder) => {
    if (placeholder === "$${") return "${";
    const [, name, fallback] = REFERENCE.exec(placeholder) ?? [];
    if (name === undefined) {
      onProblem(`cannot read ${quote(placeholder)}; write \${NAME} or \${NAME:-default}, or $\${ for a literal \${`);
      return placeholder;
    }
    used?.(name);
    const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    if (fallback !== undefined) return value || fallback;
    if (value === undefined) {
      onProblem(`the environment variable ${name} is not set; set it, or give a default as in \${${name}:-value}`);
    }
    return value ?? placeholder;
  });
}

/**
 * Converts a text such as "3" or "true" to a number or a boolean, if `types` expects one. This is needed because the
 * value of an environment variable is always text.
 */
export function fromText(text: string, types: readonly string[]): string | number | boolean {
  if ((types.includes("integer") || types.includes("number")) && /^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  if (types.includes("boolean") && (text === "true" || text === "false")) return text === "true";
  return text;
}
