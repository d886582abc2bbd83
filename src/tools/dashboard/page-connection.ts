import type { WebSocket } from "ws";
import type { RunMonitor } from "../../host/monitor/run-monitor.ts";
import { isToken } from "./access.ts";
import { runCommand } from "./commands.ts";
import { CLOSE_CODES, HEARTBEAT_TIMEOUT_MS, type HostMessage, type PageMessage } from "./messages.ts";

const HEARTBEAT_INTERVAL_MS = 1000;
/** A page that stays silent for this long is disconnected, which frees its taps. It can connect again. */
const LONGEST_SILENCE_MS = 60_000;
const MOST_UNREAD_BYTES = 32 * 2 ** 20;

export interface PageOptions {
  readonly token: string;
  currentRun(): RunMonitor | undefined;
  /** Called when the page has sent the right token. Until then, the page is sent nothing. */
  onAuthorized(page: PageConnection): void;
}

/** The host's end of one page's WebSocket. It checks the token, sends heartbeats and answers commands. */
export class PageConnection {
  readonly closed: Promise<void>;
  private readonly socket: WebSocket;
  private readonly options: PageOptions;
  private readonly runningCommands = new Map<number, AbortController>();
  private readonly silenceTimer = setTimeout(() => this.socket.terminate(), LONGEST_SILENCE_MS);
  private heartbeatTimer: NodeJS.Timeout | undefined;
  /**
   * When the host sent its latest heartbeat. It is on the wall clock, which keeps counting while the machine sleeps.
   */
  private heartbeatSentAt = 0;
  /**
   * When the host sent the last heartbeat that the page has answered, on the wall clock. Every message that follows
   * that answer was sent after this time.
   */
  private answeredHeartbeatSentAt = 0;

  constructor(socket: WebSocket, options: PageOptions) {
    this.socket = socket;
    this.options = options;
    // Errors, such as a message that is too long, need no handling, because the WebSocket library then closes the
    // socket.
    socket.on("error", () => {});
    socket.once("message", (token) => this.authorize(String(token)));
    this.closed = new Promise<void>((resolve) => socket.once("close", () => resolve())).then(() => {
      clearTimeout(this.silenceTimer);
      clearTimeout(this.heartbeatTimer);
      for (const command of this.runningCommands.values()) command.abort();
    });
  }

  send(message: HostMessage): void {
    if (this.socket.bufferedAmount > MOST_UNREAD_BYTES) this.socket.terminate();
    else this.socket.send(JSON.stringify(message));
  }

  /** Tells the page that the host is exiting. Resolves when the page has read everything. */
  close(): Promise<void> {
    this.socket.close(CLOSE_CODES.hostExited);
    return this.closed;
  }

  private authorize(token: string): void {
    if (isToken(token, this.options.token)) {
      this.socket.on("message", (text) => this.receive(parseMessage(String(text))));
      this.sendHeartbeat();
      this.options.onAuthorized(this);
    } else this.socket.close(CLOSE_CODES.wrongToken);
  }

  private receive(message: PageMessage | null): void {
    if (message?.type === "heartbeat") this.onHeartbeatAnswered();
    else if (message?.type === "command") void this.answer(message);
    else if (message?.type === "cancel") this.runningCommands.get(message.id)?.abort();
    else this.socket.close(CLOSE_CODES.badMessage);
  }

  private sendHeartbeat(): void {
    this.heartbeatSentAt = Date.now();
    this.send({ type: "heartbeat" });
  }

  private onHeartbeatAnswered(): void {
    this.answeredHeartbeatSentAt = this.heartbeatSentAt;
    this.silenceTimer.refresh();
    clearTimeout(this.heartbeatTimer);
    // If the page's answer was delayed, the next heartbeat is overdue and is sent at once. The host accepts the page's
    // commands again when that heartbeat is answered.
    const elapsedMs = Math.max(0, Date.now() - this.heartbeatSentAt);
    this.heartbeatTimer = setTimeout(() => this.sendHeartbeat(), Math.max(0, HEARTBEAT_INTERVAL_MS - elapsedMs));
  }

  private async answer({ id, name, args }: Extract<PageMessage, { type: "command" }>): Promise<void> {
    const cancellation = new AbortController();
    this.runningCommands.set(id, cancellation);
    try {
      const result = await runCommand(name, this.options.currentRun(), args, {
        isExpired: Date.now() - this.answeredHeartbeatSentAt >= HEARTBEAT_TIMEOUT_MS,
        signal: cancellation.signal,
        sendItem: (item) => this.send({ type: "item", id, item }),
      });
      this.send({ type: "result", id, result });
    } catch (error) {
      this.send({ type: "error", id, error: (error as Error).message });
    }
    this.runningCommands.delete(id);
  }
}

function parseMessage(text: string): PageMessage | null {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
