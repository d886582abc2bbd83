import type { Codec } from "../../values/rows.ts";
import { ProtocolFault, quote } from "./fault.ts";
import type { Protocol } from "./message.ts";

/**
 * Added to a msgpack handshake. A child that reads JSON would wait for ever for an `end` line; given one, it fails at
 * once on what came before it.
 */
export const JSON_TRIPWIRE = { "polybolt.serializer": "msgpack\nend\n" };

const SPOKEN_MSGPACK = /\xa3pid|\xa7command/;
const SPOKEN_JSON: Record<Protocol, RegExp> = {
  classic: /"(pid|command)"\s*:[^\n]*\s+end\r?\n/,
  batch: /\{"command": ?"sync"/,
};

/** What a child prints when it dies of a handshake in the other codec, by the codec that it was sent. */
const CHOKED_ON: Record<Codec, RegExp> = {
  json: /(pidDir|handshake)[\s\S]*'int' object|msgpack[\s\S]*(ExtraData|extra bytes)/i,
  msgpack: /UnicodeDecodeError|JSON|invalid byte sequence/i,
};

const REMEDY: Record<Codec, string> = {
  json: "add `serializer: msgpack` to the component",
  msgpack: "remove `serializer: msgpack` from the component",
};

const NAME: Record<Codec, string> = { json: "JSON", msgpack: "msgpack" };
const OTHER_NAME: Record<Codec, string> = { json: NAME.msgpack, msgpack: NAME.json };

/** Throws if `output`, which held no message in the `expected` codec, holds one in the other. */
export function checkCodec(output: Buffer, expected: Codec, protocol: Protocol): void {
  const found = (expected === "json" ? SPOKEN_MSGPACK : SPOKEN_JSON[protocol]).exec(output.toString("latin1"));
  if (!found) return;
  const problem =
    protocol === "classic"
      ? `${disagreement(expected)}; ${REMEDY[expected]}`
      : `chose ${NAME[expected]} in its handshake but speaks ${OTHER_NAME[expected]}; mend its adapter, since \`serializer:\` applies to the classic protocol only`;
  throw new ProtocolFault(`${problem}. It sent ${quote(output.subarray(Math.max(0, found.index - 1)))}`, {
    fatal: true,
  });
}

/** Explains the last words of a child that died before its handshake reply, if they show that it read the other codec. */
export function diagnoseCodec(lastWords: string, sent: Codec): string | undefined {
  return CHOKED_ON[sent].test(lastWords) ? `it evidently ${disagreement(sent)}; ${REMEDY[sent]}` : undefined;
}

/** For a child that has given no sign either way. */
export function codecHint(sent: Codec): string {
  return `if it speaks ${OTHER_NAME[sent]}, ${REMEDY[sent]}`;
}

/** For a child that runs and does not answer, as a plain filter of lines would. */
export function silenceHint(sent: Codec): string {
  return `a component must use an adapter (see docs/python.md, ruby.md, php.md or typescript.md); ${codecHint(sent)}`;
}

function disagreement(expected: Codec): string {
  return `speaks ${OTHER_NAME[expected]} where the host speaks ${NAME[expected]}`;
}
