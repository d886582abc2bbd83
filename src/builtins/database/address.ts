import type { BuiltinOption, OptionProblem, Options } from "../builtin.ts";

export const PASSWORD_OPTION: BuiltinOption = {
  type: "string",
  secret: true,
  description: "Takes the place of a password in `url`, and needs no percent-encoding.",
};

/** Checks the option `url`. The message never quotes the URL, since it may hold a password. */
export function checkUrl({ url }: Options, schemes: readonly string[]): OptionProblem[] {
  const parsed = URL.parse(url as string);
  // A /, ? or # in a password ends the URL's host early. Messages would then show the rest of the password as a part of
  // the address.
  const isCutShort = parsed?.hash !== "" || (parsed.host !== "" && parsed.pathname.includes("@"));
  if (!isCutShort && schemes.includes(parsed.protocol.slice(0, -1))) return [];
  const starts = schemes.map((scheme) => `${scheme}://`).join(" or ");
  const message = `expected a URL that starts with ${starts}. Put a password that has signs such as / or # in "password"`;
  return [{ option: "url", message }];
}
