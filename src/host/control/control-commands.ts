import { once } from "node:events";
import type { Socket } from "node:net";
import type { RunMonitor } from "../monitor/run-monitor.ts";
import type { TapRequest } from "../monitor/tap.ts";
import type { TraceQuery } from "../monitor/trace.ts";
import { type Client, serveControl } from "./control.ts";

/** A tap skips tuples while its client has more than this many bytes still to read. */
const MOST_UNREAD_BYTES = 4 * 2 ** 20;

export type TapItem = { readonly lines: string } | { readonly stream: string } | { readonly skipped: number };

/** Answers one client of the control socket, using the run's monitor. */
export function serveCommands(socket: Socket, monitor: RunMonitor): void {
  serveControl(socket, {
    status: () => monitor.figures(),
    pause: () => monitor.pause(),
    resume: () => monitor.resume(),
    stop(_, client) {
      monitor.stop();
      client.keepOpen();
    },
    scale: ({ component, tasks }) => monitor.scale(String(component), tasks as number),
    reload: ({ component }) => monitor.reload(String(component)),
    tap: (request, client) => tap(monitor, request as unknown as TapRequest, client),
    trace: (request, { signal }) => monitor.trace(request as TraceQuery, signal),
    held: () => monitor.held(),
    replay: ({ ids }) => monitor.replayDeadLetters(ids as number[]),
  });
}

async function tap(monitor: RunMonitor, request: TapRequest, client: Client): Promise<number> {
  const send = (item: TapItem) => client.send(item);
  const isFull = () => client.unreadBytes > MOST_UNREAD_BYTES;
  const write = (lines: string, skipped: number) => {
    if (lines) send({ lines });
    send({ skipped });
  };
  const open = monitor.tap(request, { write, isFull });
  send({ stream: open.stream });
  if (!client.signal.aborted) await Promise.race([once(client.signal, "abort"), monitor.ended]);
  open.close();
  return open.skipped;
}
