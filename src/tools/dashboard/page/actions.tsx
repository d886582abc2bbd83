import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { NoAnswer } from "./connection.ts";
import type { Tone } from "./parts.tsx";

interface Outcome {
  readonly text: string;
  readonly tone: Tone;
}

/**
 * The commands that the user has started with a button. They are stored outside the individual views, so that a
 * command's progress and outcome survive a change of view. A command's title, such as `Scaling count`, identifies it
 * and starts its error message.
 */
export interface Actions {
  /** The latest outcome for each title, until the user dismisses it or starts that command again. */
  readonly outcomes: ReadonlyMap<string, Outcome>;
  isBusy(title: string): boolean;
  /**
   * Runs the command `work`. Does nothing while a command with this title is running. If `work` resolves with text,
   * that text is shown.
   */
  start(title: string, work: () => Promise<unknown>): void;
  dismiss(title: string): void;
}

export function useActions(): Actions {
  const [busy, setBusy] = useState<readonly string[]>([]);
  const [outcomes, setOutcomes] = useState<Actions["outcomes"]>(new Map());
  const show = (title: string, outcome: Outcome) => setOutcomes((before) => new Map(before).set(title, outcome));
  const dismiss = (title: string) => setOutcomes((before) => new Map([...before].filter(([other]) => other !== title)));
  return {
    outcomes,
    dismiss,
    isBusy: (title) => busy.includes(title),
    async start(title, work) {
      if (busy.includes(title)) return;
      setBusy((before) => [...before, title]);
      dismiss(title);
      try {
        const result = await work();
        if (typeof result === "string") show(title, { text: result, tone: "plain" });
      } catch (error) {
        show(title, { text: failureText(title, error as Error), tone: "bad" });
      }
      setBusy((before) => before.filter((other) => other !== title));
    },
  };
}

export function Outcomes({ actions }: { actions: Actions }): VNode {
  return (
    <>
      {Array.from(actions.outcomes, ([title, { text, tone }]) => (
        <div key={title} class={`notice outcome ${tone}`}>
          <span role="alert">{text}</span>
          <button type="button" class="link" onClick={() => actions.dismiss(title)}>
            Dismiss
          </button>
        </div>
      ))}
    </>
  );
}

function failureText(title: string, error: Error): string {
  return error instanceof NoAnswer
    ? `${title} got no answer. It may have started before the connection failed, but it will not start later.`
    : `${title} failed: ${error.message}`;
}
