import type { ComponentChildren, VNode } from "preact";
import type { ComponentDescription } from "../../../host/monitor/description.ts";
import { languageOf } from "../labels.ts";
import { percent } from "./format.ts";
import { figuresOf, type Run } from "./use-run.ts";

const JSON_TOKENS = /("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*)/;
const MOST_COLOURED = 60;

export type Tone = "good" | "warn" | "bad" | "plain";

export interface BadgeProps {
  readonly text: string;
  readonly tone: Tone;
}

/** Returns the badge for a component's most important condition, if it has one. */
export function badgeFor(run: Run, name: string): BadgeProps | undefined {
  const figures = figuresOf(run, name);
  if (!figures || !run.isLive) return undefined;
  if (figures.down) return { text: "failing", tone: "bad" };
  if (run.figures?.bottleneck === name) return { text: "bottleneck", tone: "warn" };
  return figures.blocked ? { text: "blocked", tone: "plain" } : undefined;
}

export function Badge({ text, tone }: BadgeProps): VNode {
  return <span class={`badge ${tone}`}>{text}</span>;
}

export function Swatch({ component }: { component: ComponentDescription }): VNode {
  return <span class="swatch" style={{ background: languageOf(component).colour }} />;
}

export function Bar({ share }: { share: number }): VNode {
  return (
    <span class="bar">
      <span style={{ width: percent(share) }} />
    </span>
  );
}

export function Busy({ share }: { share: number }): VNode {
  return (
    <span class="busy">
      <Bar share={share} />
      <span>{percent(share)}</span>
    </span>
  );
}

/** Colours JSON without parsing it, because parsing would round big integers. */
export function Json({ text }: { text: string }): VNode {
  const kindOf = (token: string) => (token.endsWith(":") ? "key" : token.startsWith('"') ? "string" : "number");
  const pieces = text.split(JSON_TOKENS);
  const shown = (piece: string, index: number) => (index % 2 ? <bdi class={kindOf(piece)}>{piece}</bdi> : piece);
  return (
    <code class="json">
      {pieces.slice(0, MOST_COLOURED).map(shown)}
      {pieces.slice(MOST_COLOURED).join("")}
    </code>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function ErrorText({ error }: { error: string | undefined }): VNode {
  return (
    <span class="error-text" role="alert">
      {error}
    </span>
  );
}

interface TableProps {
  readonly label: string;
  /** The columns' titles. A leading `#` marks a column of numbers, and is not shown. */
  readonly titles: readonly string[];
  readonly rows: readonly { readonly key: string | number; readonly cells: readonly ComponentChildren[] }[];
}

export function Table({ label, titles, rows }: TableProps): VNode {
  const classes = titles.map((title) => (title.startsWith("#") ? "numeric" : undefined));
  const headings = titles.map((title) => title.replace(/^#/, ""));
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {headings.map((title, column) => (
            <th key={title} class={classes[column]}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ key, cells }) => (
          <tr key={key}>
            {cells.map((cell, column) => (
              <td key={titles[column]} class={classes[column]} data-title={headings[column]}>
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

interface ChoiceProps {
  readonly label: string;
  readonly value: string;
  readonly options: readonly (readonly [value: string, text: string])[];
  onChange(value: string): void;
}

export function Choice({ label, value, options, onChange }: ChoiceProps): VNode {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}
