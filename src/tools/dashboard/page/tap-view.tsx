import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { TAP_RATE, type TapItem } from "../messages.ts";
import { connection, NoAnswer } from "./connection.ts";
import { clock, whole } from "./format.ts";
import { Choice, Empty, ErrorText, Json } from "./parts.tsx";
import type { Run } from "./use-run.ts";

const TUPLES_KEPT = 100;

export interface Tapped {
  readonly component: string;
  readonly stream: string;
}

interface TapViewProps {
  readonly run: Run;
  readonly tapped: Tapped | undefined;
  onTap(tapped: Tapped | undefined): void;
}

export function TapView({ run, tapped, onTap }: TapViewProps): VNode {
  const streams = run.description.components.flatMap(({ name, streams }) =>
    streams.map(({ stream }) => ({ component: name, stream })),
  );
  const at = streams.findIndex(({ component, stream }) => component === tapped?.component && stream === tapped.stream);
  const options = streams.map(
    ({ component, stream }, index) =>
      [`${index}`, stream === "default" ? component : `${component}:${stream}`] as const,
  );
  const [isFrozen, setFrozen] = useState(false);
  const { tuples, skipped, error } = useTuples(streams[at], run.isLive && !isFrozen);
  const onChoice = (index: string) => onTap(streams[Number(index)]);
  useEffect(() => setFrozen(false), [at]);
  return (
    <>
      <div class="tools">
        <Choice label="Stream" value={`${at}`} options={[["-1", "Choose a stream"], ...options]} onChange={onChoice} />
        <span class="muted">
          Newest first, up to {TAP_RATE} a second{skipped > 0 && ` · ${whole(skipped)} skipped`}
        </span>
        <ErrorText error={error} />
        <span class="spacer" />
        <button type="button" disabled={at < 0 || !run.isLive} onClick={() => setFrozen(!isFrozen)}>
          {isFrozen ? "Follow" : "Freeze"}
        </button>
      </div>
      <div class="scroll">
        {at < 0 && <Empty title="Nothing is tapped">Click an edge of the graph to see the tuples that cross it.</Empty>}
        {at >= 0 && tuples.length === 0 && <Empty title={run.isLive ? "Waiting for a tuple" : "The run is not live"} />}
        <ol class="lines" aria-label="Tuples">
          {tuples.map(({ id, row }) => (
            <li key={id}>{row}</li>
          ))}
        </ol>
      </div>
    </>
  );
}

interface Seen {
  /** Each tuple is rendered once and its elements are kept, so that Preact can skip it in later updates. */
  readonly tuples: readonly { readonly id: number; readonly row: VNode }[];
  readonly skipped: number;
  readonly error?: string;
}

function useTuples(tapped: Tapped | undefined, isOpen: boolean): Seen {
  const [seen, setSeen] = useState<Seen>({ tuples: [], skipped: 0 });
  const { component, stream } = tapped ?? {};
  useEffect(() => setSeen({ tuples: [], skipped: 0 }), [component, stream]);
  useEffect(() => {
    if (!tapped || !isOpen) return;
    const cancellation = new AbortController();
    const onItem = ({ tuples, skipped }: TapItem) =>
      setSeen((before) => {
        const nextId = (before.tuples[0]?.id ?? 0) + 1;
        const fresh = tuples.map((text, index) => ({ id: nextId + index, row: tupleRow(text) }));
        return { tuples: [...fresh.reverse(), ...before.tuples].slice(0, TUPLES_KEPT), skipped };
      });
    connection.ask("tap", tapped, { onItem, signal: cancellation.signal }).catch((error: Error) => {
      // A failed connection is not shown here, because the notice at the top of the page reports it.
      if (!(error instanceof NoAnswer)) setSeen((before) => ({ ...before, error: error.message }));
    });
    return () => cancellation.abort();
  }, [component, stream, isOpen]);
  return seen;
}

function tupleRow(text: string): VNode {
  return (
    <>
      <time>{clock(Date.now())}</time>
      <Json text={text} />
    </>
  );
}
