import type { Secrets } from "../../model/topology.ts";

const SECRET_NAME =
  /pass(word|wd|phrase)|secret|credential|(api|access|private)[_.-]?key|(^|auth[_.-]?|api[_.-]?|access[_.-]?)token$/i;
const TOKEN_VARIABLE = /_TOKEN$/;
const URL_WITH_PASSWORD = /\w:\/\/[^/\s:@]*:[^/\s@]+@/;
/**
 * Matches a URL with a password in a source file. It does not match a password that is a placeholder, such as
 * `${password}` or `%s`.
 */
const URL_WITH_WRITTEN_PASSWORD = /\w:\/\/[^/\s:@"']{0,200}:[^/\s@"'${%<]{1,200}@/;
const PRIVATE_KEY = /PRIVATE KEY( BLOCK)?-----(\r?\n|\\n)/;
/**
 * A variable with a secret-looking name is ignored if its value is shorter than this, since it is more likely a flag
 * such as `true`.
 */
const SHORTEST_GUESSED = 8;

/**
 * Finds what must not be packed in a jar: the secret options of built-ins, and anything else that clearly looks like a
 * secret.
 */
export class SecretFinder {
  private readonly texts: readonly string[];

  constructor({ texts }: Secrets) {
    const guessed = Object.entries(process.env)
      .filter(([name]) => SECRET_NAME.test(name) || TOKEN_VARIABLE.test(name))
      .map(([, value = ""]) => value)
      // A value that starts with "/" is ignored, because a variable with a secret-looking name often holds a file's
      // path.
      .filter((value) => value.length >= SHORTEST_GUESSED && !value.startsWith("/"));
    this.texts = [...texts, ...guessed];
  }

  /**
   * Whether a file holds a secret. URLs with passwords count only in the user's own files, since libraries contain many
   * as examples.
   */
  inFile(bytes: Buffer, isLibrary = false): boolean {
    const text = bytes.toString("latin1");
    const hasUrl = !isLibrary && URL_WITH_WRITTEN_PASSWORD.test(text);
    return hasUrl || PRIVATE_KEY.test(text) || this.texts.some((secret) => bytes.includes(secret));
  }

  /** Returns the path of each secret in some settings, such as `config.db.password`. */
  placesIn(value: unknown, place: string, key = place): string[] {
    if (typeof value === "object" && value !== null) {
      return Object.entries(value).flatMap(([name, item]) => this.placesIn(item, `${place}.${name}`, name));
    }
    if (typeof value !== "string" || value === "") return [];
    const isNamedSo = SECRET_NAME.test(key) || TOKEN_VARIABLE.test(key);
    return isNamedSo || URL_WITH_PASSWORD.test(value) || this.inFile(Buffer.from(value)) ? [place] : [];
  }
}

/** Whether a secret option has a secret written directly in the topology file, instead of in a `${NAME}` variable. */
export function containsLiteralSecret(written: string): boolean {
  const literal = written.replace(/\$\{\w+(:-)?\}/g, "");
  if (!written.includes("://")) return literal !== "";
  return URL_WITH_PASSWORD.test(literal) || /\?.*=[^&]/.test(literal);
}
