import type { Emit, Request } from "../../../model/task.ts";
import { encodeValues } from "../../../subprocess/wire/encode.ts";
import type { Message } from "../../../subprocess/wire/message.ts";
import { type Rows, sliceRows } from "../../../values/rows.ts";
import { type Reader, rowsFor } from "../../../values/transcode.ts";
import type { Pipe, Translator } from "./translator.ts";

const STORM: Reader = { codec: "json", protocol: "classic", escape: [] };
/**
 * The most tuples that are emitted for one `next` command from Storm. Storm checks its limit on unfinished tuples only
 * between commands, so this number must be small.
 */
const TURN_TUPLES = 100;
/**
 * How long the answer to `next` waits for tuples if there are none, so that Storm does not poll an idle spout every
 * millisecond.
 */
const IDLE_MS = 50;
const ACK_MS = 20;
const REPLAY_MS = 1000;

/**
 * Makes a built-in spout act as a classic spout on Storm. Like the host, it replays each tuple that fails, but it has
 * no limit on attempts.
 */
export class SpoutTranslator implements Translator {
  /** The tuples that Storm has not acked yet, by id. */
  private readonly open = new Map<number, Rows>();
  private readonly due: number[] = [];
  private acks: number[] = [];
  /** For each request that awaits its answer, whether it is a `next`. */
  private readonly asked: boolean[] = [];
  private idleTurn: NodeJS.Timeout | undefined;
  /**
   * Errors to send with the answer to the next `next` command. Storm reads a spout's output only while it waits for an
   * answer.
   */
  private readonly errors: string[] = [];

  readonly events: Translator["events"] = {
    emit: (emit) => void this.take(emit),
    ack: () => {},
    fail: () => {},
    answered: ({ error }) => {
      this.asked.shift();
      if (error !== undefined) this.errors.push(error);
    },
  };

  constructor(
    private readonly pipe: Pipe,
    private readonly request: (request: Request) => void,
  ) {}

  receive(message: Message): void {
    const command = message.get("command");
    const id = Number(message.get("id"));
    if (command === "next") {
      this.next();
      return;
    }
    if (command === "activate" || command === "deactivate") this.ask({ command });
    if (command === "ack" && this.open.delete(id)) this.ack(id);
    if (command === "fail") setTimeout(() => this.due.push(id), REPLAY_MS);
    this.pipe.send({ command: "sync" });
  }

  private ask(request: Request): void {
    this.asked.push(request.command === "next");
    this.request(request);
  }

  private next(): void {
    if (this.due.length < TURN_TUPLES && !this.asked.includes(true)) this.ask({ command: "next", count: TURN_TUPLES });
    if (this.due.length > 0) this.endTurn();
    else this.idleTurn = setTimeout(() => this.endTurn(), IDLE_MS);
  }

  private endTurn(): void {
    clearTimeout(this.idleTurn);
    this.idleTurn = undefined;
    for (const msg of this.errors.splice(0)) this.pipe.send({ command: "error", msg });
    for (const id of this.due.splice(0, TURN_TUPLES)) {
      const row = this.open.get(id);
      const emit = { command: "emit", id: String(id), need_task_ids: false };
      if (row) this.pipe.sendTuple(emit, encodeValues("json", [row]));
    }
    this.pipe.send({ command: "sync" });
  }

  private take({ rows, id = 0, refusal }: Emit): void {
    if (refusal !== undefined) {
      // Storm has no dead letters, so an invalid record is logged and skipped. It stays in its Kafka topic or Redis
      // stream, and the text `refusal` says where.
      this.pipe.log("error", `skipped: ${refusal}`);
      this.errors.push(`skipped: ${refusal}`);
      this.ack(id);
      return;
    }
    const json = rowsFor(rows, STORM);
    for (let index = 0; index < json.count; index++) {
      this.open.set(id + index, sliceRows(json, index, index + 1));
      this.due.push(id + index);
    }
    if (this.idleTurn) this.endTurn();
  }

  /**
   * Queues an ack for the built-in. Acks are sent together after a short time, because Storm sends them one by one, and
   * each request to the built-in may cost a round trip to its server.
   */
  private ack(id: number): void {
    if (this.acks.length === 0) setTimeout(() => this.sendAcks(), ACK_MS);
    this.acks.push(id, 1);
  }

  sendAcks(): void {
    if (this.acks.length > 0) this.ask({ command: "ack", ids: this.acks });
    this.acks = [];
  }
}
