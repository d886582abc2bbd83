/**
 * The fields between two blank lines of an event stream. A block without `data` is not an event, but its `id` still
 * sets the feed's position.
 */
export interface Block {
  id?: string;
  event?: string;
  data?: string;
}

export interface SseListener {
  block(block: Block): void;
  /** Called when the server asks the client to wait `ms` before each reconnection. */
  retry(ms: number): void;
}

const LINE_END = /\r\n?|\n/;
/** The byte order mark of UTF-8, read as Latin-1. */
const BYTE_ORDER_MARK = /^\xef\xbb\xbf/;
const DATA_PREFIX_LENGTH = "data: ".length;

/**
 * Parses server-sent events as the HTML standard defines them. It takes Latin-1 text, which has one character for each
 * byte, so that data and ids keep their exact bytes. The eventsource-parser library is not used, because it reports the
 * id of a block without data only from version 4, which needs Node 22.
 */
export class SseParser {
  private readonly listener: SseListener;
  private readonly maxDataBytes: number;
  private block: Block = {};
  private unfinishedLine = "";
  private isFirstLine = true;
  /**
   * True if the last chunk ended with a carriage return. A line feed that starts the next chunk is then part of the
   * same line break.
   */
  private isAfterReturn = false;

  constructor(maxDataBytes: number, listener: SseListener) {
    this.maxDataBytes = maxDataBytes;
    this.listener = listener;
  }

  /**
   * Parses the next chunk of the stream, and passes each finished block to the listener. Returns false if an event's
   * data is over the size limit. The parser must not be used after that.
   */
  push(chunk: string): boolean {
    const lines = (this.isAfterReturn && chunk.startsWith("\n") ? chunk.slice(1) : chunk).split(LINE_END);
    this.isAfterReturn = chunk.endsWith("\r");
    lines[0] = this.unfinishedLine + lines[0];
    this.unfinishedLine = lines.pop() as string;
    for (const line of lines) {
      this.readLine(this.isFirstLine ? line.replace(BYTE_ORDER_MARK, "") : line);
      this.isFirstLine = false;
      if (this.dataBytes > this.maxDataBytes) return false;
    }
    return this.dataBytes + this.unfinishedLine.length - DATA_PREFIX_LENGTH <= this.maxDataBytes;
  }

  private get dataBytes(): number {
    return this.block.data?.length ?? 0;
  }

  private readLine(line: string): void {
    const { block } = this;
    if (line === "") {
      this.block = {};
      this.listener.block(block);
      return;
    }
    const colon = line.indexOf(":");
    const field = colon < 0 ? line : line.slice(0, colon);
    const value = colon < 0 ? "" : line.slice(colon + (line[colon + 1] === " " ? 2 : 1));
    if (field === "data") block.data = block.data === undefined ? value : `${block.data}\n${value}`;
    else if (field === "event") block.event = value;
    else if (field === "id" && !value.includes("\0")) block.id = value;
    else if (field === "retry" && /^\d+$/.test(value)) this.listener.retry(Number(value));
  }
}
