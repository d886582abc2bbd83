import type { CommandName, CommandResult } from "../commands.ts";
import {
  CLOSE_CODES,
  type CommandReply,
  type FeedMessage,
  HEARTBEAT_TIMEOUT_MS,
  type HostMessage,
  type PageMessage,
  type TapItem,
} from "../messages.ts";

const RECONNECT_MS = 2000;
/**
 * How long the page keeps a socket whose heartbeats have stopped, before it opens a new one. It waits because a host
 * that was only frozen will still send the end of its run on the old socket.
 */
const REPLACE_SILENT_SOCKET_MS = 10_000;

/**
 * - `silent`: the socket is open, but heartbeats have stopped. The host is frozen, or the network has stalled.
 * - `lost`: the socket has closed unexpectedly, and the page keeps trying to connect.
 * - `exited` and `refused`: the host has closed the socket, because it exits or because the token is wrong.
 */
export type ConnectionState = "connecting" | "open" | "silent" | "lost" | "exited" | "refused";

export interface ConnectionListener {
  onState(state: ConnectionState): void;
  onMessage(message: FeedMessage): void;
}

interface AskOptions {
  /** Cancels the command. The promise that `ask` returned is then never resolved or rejected. */
  readonly signal?: AbortSignal;
  onItem?(item: TapItem): void;
}

interface PendingCommand extends AskOptions {
  resolve(result: never): void;
  reject(error: Error): void;
}

/** The connection failed while a command was waiting for its answer, so the command's outcome is unknown. */
export class NoAnswer extends Error {}

/** The page's end of its one WebSocket. It notices silence, reconnects, and matches replies with commands. */
class Connection {
  private listener: ConnectionListener | undefined;
  private socket: WebSocket | undefined;
  private state: ConnectionState = "connecting";
  private timer: ReturnType<typeof setTimeout> | undefined;
  private readonly pending = new Map<number, PendingCommand>();
  private lastId = 0;

  start(listener: ConnectionListener): void {
    this.listener = listener;
    this.connect();
  }

  /**
   * Sends a command to the host, and resolves to its result. If the connection is not open, it rejects at once. A
   * command is never kept for a later connection.
   */
  ask<Name extends CommandName>(name: Name, args: object = {}, options: AskOptions = {}): Promise<CommandResult<Name>> {
    if (this.state !== "open") return Promise.reject(new Error("polybolt cannot be reached"));
    const id = ++this.lastId;
    this.send({ type: "command", id, name, args });
    options.signal?.addEventListener("abort", () => this.cancel(id));
    return new Promise((resolve, reject) => this.pending.set(id, { ...options, resolve, reject }));
  }

  private connect(): void {
    if (this.socket) {
      Object.assign(this.socket, { onmessage: null, onclose: null });
      this.socket.close();
    }
    const socket = new WebSocket(new URL("api", location.href).href.replace(/^http/, "ws"));
    socket.onopen = () => socket.send(location.hash.slice(1));
    socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    socket.onclose = ({ code }) => this.onClosed(code);
    this.socket = socket;
    this.expectHeartbeat();
  }

  private receive(message: HostMessage): void {
    if (message.type === "heartbeat") {
      this.send(message);
      this.expectHeartbeat();
      this.setState("open");
    } else if ("id" in message) this.onReply(message);
    else this.listener?.onMessage(message);
  }

  private onReply(reply: CommandReply): void {
    const command = this.pending.get(reply.id);
    if (reply.type !== "item") this.pending.delete(reply.id);
    if (reply.type === "item") command?.onItem?.(reply.item);
    else if (reply.type === "error") command?.reject(new Error(reply.error));
    else command?.resolve(reply.result as never);
  }

  private onClosed(code: number): void {
    clearTimeout(this.timer);
    if (code === CLOSE_CODES.hostExited) this.setState("exited");
    else if (code === CLOSE_CODES.wrongToken) this.setState("refused");
    else {
      this.setState("lost");
      this.schedule(RECONNECT_MS, () => this.connect());
    }
  }

  private expectHeartbeat(): void {
    this.schedule(HEARTBEAT_TIMEOUT_MS, () => {
      this.setState("silent");
      this.schedule(REPLACE_SILENT_SOCKET_MS, () => this.connect());
    });
  }

  private setState(state: ConnectionState): void {
    this.state = state;
    this.listener?.onState(state);
    if (state === "open") return;
    for (const [id, { reject }] of this.pending) {
      this.cancel(id);
      reject(new NoAnswer("polybolt did not answer"));
    }
  }

  private cancel(id: number): void {
    if (this.pending.delete(id)) this.send({ type: "cancel", id });
  }

  private send(message: PageMessage): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  /**
   * Runs `action` after `ms`, and cancels the action that was scheduled before. One timer is enough, because the page
   * waits either for a heartbeat or for the next attempt to connect.
   */
  private schedule(ms: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, ms);
  }
}

export const connection = new Connection();
