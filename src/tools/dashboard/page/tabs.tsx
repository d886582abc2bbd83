import type { ComponentChildren, VNode } from "preact";

interface TabsProps<Name extends string> {
  readonly names: readonly Name[];
  /** For each view, the number of things that need the user's attention. The view's tab shows it as a badge. */
  readonly counts: Partial<Record<Name, string | 0>>;
  readonly current: Name;
  readonly children: ComponentChildren;
  onChange(name: Name): void;
}

export function Tabs<Name extends string>({ names, counts, current, children, onChange }: TabsProps<Name>): VNode {
  const at = names.indexOf(current);
  const onKeyDown = (event: KeyboardEvent) => {
    const wanted = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    const index = (wanted + names.length) % names.length;
    onChange(names[index]);
    document.getElementById(`tab-${index}`)?.focus();
  };
  return (
    <section class="panel">
      <div role="tablist" aria-label="Views" onKeyDown={onKeyDown}>
        {names.map((name, index) => (
          <button
            key={name}
            id={`tab-${index}`}
            type="button"
            role="tab"
            aria-selected={index === at}
            tabIndex={index === at ? 0 : -1}
            onClick={() => onChange(name)}
          >
            {name} {counts[name] ? <span class="badge bad">{counts[name]}</span> : null}
          </button>
        ))}
      </div>
      <div key={current} role="tabpanel" aria-labelledby={`tab-${at}`}>
        {children}
      </div>
    </section>
  );
}
