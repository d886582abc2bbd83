import { toPlain, type Value } from "../decode/value.ts";
import { checkCommand, checkSchema, checkWidth, HeldInputs, type ProtocolChecker, RuleError } from "./checker.ts";
import { classicAnchors, type Message, type Role, wantsTaskIds } from "./message.ts";

const SPOUT_COMMANDS = ["emit", "sync", "log", "error", "metrics"];
const CHILD_COMMANDS = { spout: SPOUT_COMMANDS, bolt: [...SPOUT_COMMANDS, "ack", "fail"] };
const TURNS = ["activate", "deactivate", "next", "ack", "fail"];
const SYSTEM_INPUTS = new Map([
  ["__heartbeat", "heartbeat"],
  ["__tick", "tick"],
]);
/** Only this many heartbeat ids are remembered. Acking an older one is reported as the ack of an unknown id. */
const REMEMBERED_HEARTBEATS = 16;

export class ClassicChecker implements ProtocolChecker {
  readonly #role: Role;
  readonly #outputs: Record<string, string[]> | undefined;
  readonly #held = new HeldInputs<string>();
  readonly #heartbeats: string[] = [];
  #openTurns = 0;
  #unansweredTaskIdRequests = 0;

  constructor(role: Role, outputs: Record<string, string[]> | undefined) {
    this.#role = role;
    this.#outputs = outputs;
  }

  checkHostMessage(message: Message): void {
    if (this.#role === "spout") {
      this.#openTurns++;
      checkSchema("C1", "classic-host", checkCommand("C1", "spout", TURNS, message), message);
      return;
    }
    const name = SYSTEM_INPUTS.get(message.stream ?? "") ?? "tuple";
    const id = message.id as string;
    if (name !== "heartbeat") this.#held.add([id]);
    else if (this.#heartbeats.push(id) > REMEMBERED_HEARTBEATS) this.#heartbeats.shift();
    checkSchema("C1", "classic-host", name, message);
  }

  checkHostList(list: Value[]): void {
    checkSchema("C1", "classic-host", "task_ids", toPlain(list));
    if (this.#unansweredTaskIdRequests === 0) throw new RuleError("C15", "no emit asked for it");
    this.#unansweredTaskIdRequests--;
  }

  checkChildMessage(message: Message): void {
    const command = checkCommand("C12", this.#role, CHILD_COMMANDS[this.#role], message);
    if (command === "emit" && wantsTaskIds("classic", message)) this.#unansweredTaskIdRequests++;
    checkSchema("C12", "classic-child", command, message);
    if (command === "emit") {
      checkWidth(this.#outputs, message.stream, 1, message.tuple ?? []);
      if (this.#role === "bolt") this.#held.anchor(this.#notHeartbeats(classicAnchors(message)));
      else if (this.#openTurns === 0) throw new RuleError("C34", "no turn is open");
    } else if (command === "ack" || command === "fail") {
      this.#held.settle(this.#notHeartbeats([message.id as string]));
    } else if (command === "sync" && this.#role === "spout") {
      if (this.#openTurns === 0) throw new RuleError("C30", "no turn is open");
      this.#openTurns--;
    }
  }

  #notHeartbeats(ids: string[]): string[] {
    const heartbeat = ids.find((id) => this.#heartbeats.includes(id));
    if (heartbeat !== undefined) throw new RuleError("C25", `${heartbeat} is the id of a heartbeat`);
    return ids;
  }
}
