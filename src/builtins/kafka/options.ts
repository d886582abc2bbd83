import { existsSync } from "node:fs";
import type { BuiltinOption, OptionProblem, Options } from "../builtin.ts";

const DEFAULT_PORT = 9092;
const ADDRESS = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i;
const TOPIC = /^[\w.-]{1,249}$/;
const TLS_FILES = ["tls_ca", "tls_cert", "tls_key"];

export interface Address {
  readonly host: string;
  readonly port: number;
}

export const CONNECTION_OPTIONS: Readonly<Record<string, BuiltinOption>> = {
  brokers: { type: "list", required: true, description: "One or more of the cluster's brokers, each as `host:port`." },
  tls: { type: "boolean", description: "Connect by TLS. It is on by default if a `tls_` option is set." },
  tls_ca: { type: "path", description: "A PEM file of the authorities to trust, in place of Node's own." },
  tls_cert: { type: "path", description: "A PEM certificate, for brokers that ask clients for one." },
  tls_key: { type: "path", description: "The private key of `tls_cert`." },
  sasl: { type: "string", choices: ["plain", "scram-sha-256", "scram-sha-512"], description: "How to log in." },
  username: { type: "string", description: "SASL: the user." },
  password: { type: "string", secret: true, description: "SASL: the password." },
};

export function parseAddress(text: string): Address | undefined {
  const [, ipv6, name, digits] = ADDRESS.exec(text) ?? [];
  const port = Number(digits ?? DEFAULT_PORT);
  return (ipv6 ?? name) && port > 0 && port < 2 ** 16 ? { host: ipv6 ?? name, port } : undefined;
}

export function addressText({ host, port }: Address): string {
  return `${host}:${port}`;
}

export function usesTls(options: Options): boolean {
  return (options.tls as boolean | undefined) ?? TLS_FILES.some((option) => options[option] !== undefined);
}

/** Returns a list with one problem if `condition` holds, and an empty list otherwise. */
export function problemIf(condition: unknown, option: string, message: string): OptionProblem[] {
  return condition ? [{ option, message }] : [];
}

export function checkConnection(options: Options): OptionProblem[] {
  const { sasl, username, password, tls_cert, tls_key } = options;
  const brokers = options.brokers as string[];
  return [
    // The message does not quote the value, because a URL may contain a password.
    ...problemIf(
      brokers.length === 0 || !brokers.every(parseAddress),
      "brokers",
      "expected each broker as host:port, with no scheme, such as localhost:9092",
    ),
    ...problemIf(sasl && !(username && password), "sasl", "it needs a username and a password"),
    ...problemIf(!sasl && password, "password", 'set "sasl" to say how to log in with it'),
    ...problemIf(!tls_cert !== !tls_key, tls_cert ? "tls_cert" : "tls_key", "tls_cert and tls_key go together"),
    ...TLS_FILES.filter((option) => options[option]).flatMap((option) =>
      problemIf(!existsSync(options[option] as string), option, `there is no file ${options[option]}`),
    ),
  ];
}

export function checkTopics(topics: readonly string[]): OptionProblem[] {
  return problemIf(
    topics.length === 0 || !topics.every((topic) => TOPIC.test(topic)),
    "topic",
    'expected a name of at most 249 letters, digits, ".", "_" and "-"',
  );
}
