import { ProtocolError } from "@platformatic/kafka";
import { causeOf } from "../../base/cause-of.ts";
import { EndingError } from "../serial-task.ts";
import { tlsFailure } from "../tls-failure.ts";

/** The errors that a retry cannot fix, each with what the user should do. */
const REMEDIES: Readonly<Record<string, string>> = {
  SASL_AUTHENTICATION_FAILED: "Check username and password",
  UNSUPPORTED_SASL_MECHANISM: 'Set "sasl" to a mechanism that the broker has',
  ILLEGAL_SASL_STATE: 'Check that this listener wants "sasl"',
  TOPIC_AUTHORIZATION_FAILED: "Give this user access to the topic",
  GROUP_AUTHORIZATION_FAILED: 'Give this user access to the group, or set "group"',
  CLUSTER_AUTHORIZATION_FAILED: "Give this user access to the cluster",
  INVALID_TOPIC_EXCEPTION: 'Check "topic"',
  INVALID_GROUP_ID: 'Check "group"',
  INVALID_SESSION_TIMEOUT: 'Set a "session_timeout" that the broker allows, usually from 6s to 30m',
  INCONSISTENT_GROUP_PROTOCOL: 'Another kind of consumer is in this group; stop it, or set another "group"',
  GROUP_MAX_SIZE_REACHED: "Run fewer hosts in this group",
  FENCED_INSTANCE_ID: "Another run with the same host name and state folder has taken this one's place",
  UNSUPPORTED_VERSION: "Use Kafka 2.5 or later",
};

export function fatal(description: string): EndingError {
  return new EndingError("fatal", description);
}

/** Returns the innermost error. The library wraps its errors in several layers. */
function rootOf(error: unknown): Error & { apiId?: string; serverErrorMessage?: string } {
  const { cause, errors } = error as AggregateError;
  const inner = cause ?? errors?.[0];
  return inner ? rootOf(inner) : (error as Error);
}

/** Kafka's name for an error that a broker gave, such as `REBALANCE_IN_PROGRESS`. */
export function idOf(error: unknown): string | undefined {
  return rootOf(error).apiId;
}

export function brokerError(code: number, message?: string | null): Error {
  try {
    return new ProtocolError(code, message);
  } catch {
    return new Error(`the broker gave error ${code}`);
  }
}

export function describe(error: unknown): string {
  const root = rootOf(error);
  const text = (root.serverErrorMessage || tlsFailure(root)?.message || causeOf(root)).trim().replace(/\.$/, "");
  return root.apiId ? `${text} (${root.apiId})` : text;
}

export function throwIfFatal(error: unknown): void {
  if (error instanceof EndingError) throw error;
  if (tlsFailure(rootOf(error))?.isPermanent) {
    throw fatal(`could not reach Kafka: ${describe(error)}. Check "brokers", "tls", "tls_ca" and "tls_cert"`);
  }
  const remedy = REMEDIES[idOf(error) ?? ""];
  if (remedy) throw fatal(`was refused by Kafka: ${describe(error)}. ${remedy}`);
}
