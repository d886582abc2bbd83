import type { Codec } from "../../values/rows.ts";
import { ProtocolFault, quote } from "./fault.ts";
import type { Protocol } from "./message.ts";

/**
 * An extra entry in a msgpack handshake, whose value holds an `end` line. Without this entry, a child that expects JSON
 * would wait forever for such a line. With it, that child tries to parse the msgpack as JSON and fails at once.
 */
export const END_LINE_FOR_JSON_READERS = { "polybolt.serializer": "msgpack\nend\n" };

const MSGPACK_MESSAGE = /\xa3pid|\xa7command/;
const JSON_MESSAGE: Record<Protocol, RegExp> = {
  classic: /"(pid|command)"\s*:[^\n]*\s+end\r?\n/,
  batch: /\{"command": ?"sync"/,
};

/**
 * For each codec in which the host may send the handshake, the errors that a child prints if it expected the other one.
 */
const WRONG_CODEC_ERRORS: Record<Codec, RegExp> = {
  json: /(pidDir|handshake)[\s\S]*'int' object|msgpack[\s\S]*(ExtraData|extra bytes)/i,
  msgpack: /UnicodeDecodeError|JSON|invalid byte sequence/i,
};

const REMEDY: Record<Codec, string> = {
  json: "add `serializer: msgpack` to the component",
  msgpack: "remove `serializer: msgpack` from the component",
};

const NAME: Record<Codec, string> = { json: "JSON", msgpack: "msgpack" };
const OTHER_NAME: Record<Codec, string> = { json: NAME.msgpack, msgpack: NAME.json };

/**
 * Throws if `output` holds a message in the wrong codec. It is called on output in which no message in the `expected`
 * codec was found.
 */
export function checkCodec(output: Buffer, expected: Codec, protocol: Protocol): void {
  const found = (expected === "json" ? MSGPACK_MESSAGE : JSON_MESSAGE[protocol]).exec(output.toString("latin1"));
  if (!found) return;
  const problem =
    protocol === "classic"
      ? `${disagreement(expected)}; ${REMEDY[expected]}`
      : `chose ${NAME[expected]} in its handshake but speaks ${OTHER_NAME[expected]}; mend its adapter, since \`serializer:\` applies to the classic protocol only`;
  throw new ProtocolFault(`${problem}. It sent ${quote(output.subarray(Math.max(0, found.index - 1)))}`, {
    fatal: true,
  });
}

/**
 * Examines the final output of a child that died before it answered the handshake. If the output shows that the child
 * expected the other codec, it returns an explanation for the user.
 */
export function diagnoseCodec(finalOutput: string, sent: Codec): string | undefined {
  return WRONG_CODEC_ERRORS[sent].test(finalOutput) ? `it evidently ${disagreement(sent)}; ${REMEDY[sent]}` : undefined;
}

/** Returns advice to try the other codec, for a child that has not shown which codec it uses. */
export function codecHint(sent: Codec): string {
  return `if it speaks ${OTHER_NAME[sent]}, ${REMEDY[sent]}`;
}

/**
 * Returns advice for a child that runs but does not answer the handshake, such as a script that only reads and prints
 * lines.
 */
export function silenceHint(sent: Codec): string {
  return `a component must use an adapter (see docs/python.md, ruby.md, php.md or typescript.md); ${codecHint(sent)}`;
}

function disagreement(expected: Codec): string {
  return `speaks ${OTHER_NAME[expected]} where the host speaks ${NAME[expected]}`;
}
