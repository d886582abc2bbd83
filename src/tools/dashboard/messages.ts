import type { Description } from "../../host/monitor/description.ts";
import type { Figures } from "../../host/monitor/figures.ts";
import type { LogEntry } from "../../host/monitor/recent-log.ts";
import type { LetterPage } from "../../host/monitor/run-monitor.ts";
import type { HistoryPoint } from "../../host/monitor/sampler.ts";
import type { Summary } from "../../model/summary.ts";

// Each page has one WebSocket, at `/api`. The page's first message is its token, as plain text. All later messages are JSON.
// HTTP requests would not do: a browser shares six connections among all tabs, and makes further requests wait.

/** What the host reports about runs. Each run starts with `run`, and `--watch` may start another one after `end`. */
export type FeedMessage =
  | {
      readonly type: "run";
      /** Identifies the run, so that a page that reconnects can tell whether it is still the same run. */
      readonly runId: number;
      readonly description: Description;
      readonly history: readonly HistoryPoint[];
    }
  | { readonly type: "figures"; readonly figures: Figures }
  | { readonly type: "log"; readonly entries: readonly LogEntry[] }
  | { readonly type: "end"; readonly summary: Summary; readonly figures: Figures; readonly letters: LetterPage | null };

/**
 * The host's reply to a command: any number of `item` messages with partial output, and then one `result` or one
 * `error`.
 */
export type CommandReply =
  | { readonly type: "item"; readonly id: number; readonly item: TapItem }
  | { readonly type: "result"; readonly id: number; readonly result: unknown }
  | { readonly type: "error"; readonly id: number; readonly error: string };

/**
 * The host sends a heartbeat only after the page has answered the previous one. A heartbeat therefore shows that the
 * connection works in both directions.
 */
export type Heartbeat = { readonly type: "heartbeat" };

export type HostMessage = FeedMessage | CommandReply | Heartbeat;

export type PageMessage =
  | { readonly type: "command"; readonly id: number; readonly name: string; readonly args: object }
  | { readonly type: "cancel"; readonly id: number }
  | Heartbeat;

/** One part of the `tap` command's output. Tuples stay JSON text, because parsing would round their big integers. */
export interface TapItem {
  readonly tuples: readonly string[];
  /** The number of tuples that were left out since the tap was opened. */
  readonly skipped: number;
}

export const CLOSE_CODES = { hostExited: 1001, badMessage: 4400, wrongToken: 4401 } as const;

/**
 * The page stops waiting for answers this long after it received the last heartbeat. The host refuses commands that
 * change the run this long after it sent that heartbeat. The host's limit passes first, so such a command never starts
 * after the page has reported it as unanswered.
 */
export const HEARTBEAT_TIMEOUT_MS = 5000;

export const TAP_RATE = 20;
export const LONGEST_TUPLE = 4000;
