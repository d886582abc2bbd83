import type { OptionProblem, Options } from "../builtin.ts";

/** The longest wait that an option may ask for. A longer wait overflows Node's timers. */
export const LONGEST_WAIT_MS = 2 ** 31 - 1;

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t -~]*$/;
const FRAMING_HEADER = /^(content-length|transfer-encoding|connection|upgrade)$/i;

export function checkRange(options: Options, option: string, least: number, most: number): OptionProblem[] {
  const value = options[option] as number;
  return value >= least && value <= most ? [] : [{ option, message: `expected a number from ${least} to ${most}` }];
}

export function checkWait(options: Options, option: string): OptionProblem[] {
  const ms = options[option] as number;
  return ms >= 1 && ms <= LONGEST_WAIT_MS ? [] : [{ option, message: "expected from 1ms up to 24 days" }];
}

/** Checks `url` and `headers`. No message quotes the URL or a header's value, since they may hold secrets. */
export function checkClient({ url, headers = {} }: Options, scheme: "http" | "ws"): OptionProblem[] {
  const problems: OptionProblem[] = [];
  const protocol = URL.parse(url as string)?.protocol;
  if (protocol !== `${scheme}:` && protocol !== `${scheme}s:`) {
    problems.push({ option: "url", message: `expected a URL that starts with ${scheme}:// or ${scheme}s://` });
  }
  for (const [name, value] of Object.entries(headers as Record<string, string>)) {
    const fault = headerFault(name, value);
    if (fault) problems.push({ option: "headers", message: fault });
  }
  return problems;
}

function headerFault(name: string, value: string): string | undefined {
  if (!HEADER_NAME.test(name)) return "a header's name may hold only letters, digits and signs such as -";
  if (FRAMING_HEADER.test(name)) return `${name} is set by the connection itself; remove it`;
  return HEADER_VALUE.test(value) ? undefined : `the value of ${name} holds a line break or is not ASCII`;
}
