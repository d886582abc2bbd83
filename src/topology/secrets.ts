import { unescape as percentDecoded } from "node:querystring";
import { findBuiltin } from "../builtins/index.ts";
import type { Component, Secrets } from "../model/topology.ts";
import type { Path } from "./problems.ts";

/** A secret that is shorter than this is not hidden, because it would match too much unrelated text in a log. */
const SHORTEST_SECRET = 4;
/** A part of a URL's path or query with at least this length may be a token, such as the token in a webhook's URL. */
const SHORTEST_TOKEN = 16;
const WEB_PROTOCOL = /^(http|ws)s?:$/;

export interface VariableUse {
  readonly path: Path;
  readonly name: string;
}

/** Finds the texts in the built-ins' secret options, and the names of the environment variables that they came from. */
export function findSecrets(components: readonly Component[], uses: readonly VariableUse[]): Secrets {
  const variables = new Set<string>();
  const texts = new Set<string>();
  for (const { name, role, source } of components) {
    if (source.kind !== "builtin") continue;
    for (const [key, { secret }] of Object.entries(findBuiltin(role, source.name)?.options ?? {})) {
      const value = source.options[key];
      if (!secret || value === undefined) continue;
      const written = typeof value === "object" ? Object.values(value as object) : [value];
      const used = uses
        .filter(({ path }) => path[1] === name && path[2] === "with" && path[3] === key)
        .map((use) => use.name);
      // A topology that is built in code reads environment variables itself, so the host does not see their names. It
      // finds those variables by comparing their values with the option's value.
      const equal = Object.keys(process.env).filter(
        (variable) => process.env[variable] && written.includes(process.env[variable]),
      );
      for (const variable of [...used, ...equal]) variables.add(variable);
      const filledIn = [...used, ...equal].map((variable) => process.env[variable] ?? "");
      for (const text of written) {
        for (const part of secretParts(String(text), filledIn)) texts.add(part);
      }
    }
  }
  const worthHiding = [...texts].filter((text) => text.length >= SHORTEST_SECRET);
  return { variables: [...variables], texts: worthHiding.sort((a, b) => b.length - a.length) };
}

export function hideSecrets(text: string, { texts }: Secrets): string {
  return texts.reduce((hidden, secret) => hidden.replaceAll(secret, "***"), text);
}

/**
 * Returns the parts of a secret option's text that must be hidden. `filledIn` holds the values of the environment
 * variables that the option uses.
 */
function secretParts(text: string, filledIn: readonly string[]): string[] {
  const url = /^[a-z][a-z0-9+.-]*:\/\//i.test(text) ? URL.parse(text) : null;
  if (!url) return [text, text.replace(/^(Bearer|Basic) +/i, ""), ...filledIn];
  const isWeb = WEB_PROTOCOL.test(url.protocol);
  // If a web URL has a user name but no password, the user name is a token, so it is hidden like a password.
  const password = url.password || (isWeb ? url.username : "");
  const parts = [password, percentDecoded(password), url.search.slice(1)];
  // Only the values in a URL's query, or in the path of a web URL, are added here. The host, port, user and database
  // are not hidden, so that errors can say where they happened.
  const afterHost = /^[^/]*\/\/[^/?#]*(.*)$/s.exec(text)?.[1] ?? "";
  const tail = isWeb ? afterHost : url.search;
  for (const value of filledIn) {
    if (tail.includes(value) && !`${url.username}@${url.host}`.includes(value)) parts.push(value);
    if (isWeb)
      parts.push(...value.split(/[/?&=#]/).filter((piece) => piece.length >= SHORTEST_TOKEN && tail.includes(piece)));
  }
  return parts;
}
