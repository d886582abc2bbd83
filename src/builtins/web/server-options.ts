import { MIB } from "../../base/sizes.ts";
import type { Builtin, OptionProblem, Options } from "../builtin.ts";
import { checkRange, checkWait } from "./option-checks.ts";

/** The options that the `http` and `drpc` spouts share. */
export function serverOptions(port: number): Builtin["options"] {
  return {
    port: {
      type: "integer",
      description: "The port to listen on. With 0, a free port is chosen and logged.",
      default: port,
    },
    host: {
      type: "string",
      description: "The address to listen on. `0.0.0.0` lets other machines in.",
      default: "127.0.0.1",
    },
    token: { type: "string", secret: true, description: "Requests must carry `Authorization: Bearer TOKEN`." },
    allow_origins: { type: "list", description: "Web origins that may send requests, such as `https://app.example`." },
    allow_hosts: { type: "list", description: "Other host names that clients or a proxy may use." },
    timeout: { type: "duration", description: "How long a request waits for the topology.", default: "60s" },
    max_body: { type: "integer", description: "The most bytes in a request.", default: 16 * MIB },
    max_requests: { type: "integer", description: "The most unfinished requests.", default: 1000 },
  };
}

export function checkServer(options: Options): OptionProblem[] {
  const { host, token, allow_origins: origins = [], allow_hosts: hosts = [] } = options;
  const problems = [
    ...checkRange(options, "port", 0, 65_535),
    ...checkRange(options, "max_body", 1, 64 * MIB),
    ...checkRange(options, "max_requests", 1, 100_000),
    ...checkWait(options, "timeout"),
  ];
  // Node takes an empty address to mean every address.
  if (host === "") problems.push({ option: "host", message: "is empty; give an address such as 127.0.0.1" });
  if (token !== undefined && !/^[!-~]+$/.test(token as string)) {
    problems.push({ option: "token", message: "is empty, or holds a space or a character outside ASCII" });
  }
  if ((origins as string[]).some((origin) => URL.parse(origin)?.origin !== origin)) {
    problems.push({ option: "allow_origins", message: "expected origins with no path, such as https://app.example" });
  }
  if ((hosts as string[]).some((name) => !/^[\w.-]+$/.test(name))) {
    problems.push({ option: "allow_hosts", message: "expected names with no scheme or port, such as ingest.example" });
  }
  return problems;
}
