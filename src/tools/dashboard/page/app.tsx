import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Outcomes, useActions } from "./actions.tsx";
import { ComponentView } from "./component-view.tsx";
import { compact } from "./format.ts";
import { Graph } from "./graph.tsx";
import { Header } from "./header.tsx";
import { LettersView } from "./letters-view.tsx";
import { LogView } from "./log-view.tsx";
import { Notice } from "./notice.tsx";
import { Overview } from "./overview.tsx";
import { Tabs } from "./tabs.tsx";
import { type Tapped, TapView } from "./tap-view.tsx";
import { TraceView } from "./trace-view.tsx";
import { type Run, useRun } from "./use-run.ts";

const VIEWS = ["Overview", "Component", "Tap", "Trace", "Log", "Dead letters"] as const;

export function App(): VNode {
  const { run, connectionState } = useRun();
  const actions = useActions();
  const [view, setView] = useState<(typeof VIEWS)[number]>("Overview");
  const [chosen, setChosen] = useState<string>();
  const [tapped, setTapped] = useState<Tapped>();
  const name = run?.description.name;
  useEffect(() => {
    if (name) document.title = `${name} · polybolt`;
  }, [name]);

  const showComponent = (name: string) => {
    setChosen(name);
    setView("Component");
  };
  const showTap = (stream: Tapped) => {
    setTapped(stream);
    setView("Tap");
  };
  const content = (run: Run) => {
    const { components } = run.description;
    const component = components.find(({ name }) => name === chosen) ?? components[0];
    const errors = run.log.filter(({ level }) => level === "error").length;
    const letters = run.figures?.dead_letters ?? 0;
    const counts = { Log: errors && compact(errors), "Dead letters": letters && compact(letters) };
    return (
      <main key={run.id}>
        <Graph
          run={run}
          chosen={view === "Component" ? component.name : undefined}
          tapped={view === "Tap" ? tapped : undefined}
          onComponent={showComponent}
          onTap={showTap}
        />
        <Tabs names={VIEWS} counts={counts} current={view} onChange={(name) => setView(name)}>
          {view === "Overview" && <Overview run={run} onComponent={showComponent} />}
          {view === "Component" && (
            <ComponentView run={run} actions={actions} component={component} onComponent={setChosen} />
          )}
          {view === "Tap" && <TapView run={run} tapped={tapped} onTap={setTapped} />}
          {view === "Trace" && <TraceView run={run} actions={actions} />}
          {view === "Log" && <LogView run={run} />}
          {view === "Dead letters" && <LettersView run={run} actions={actions} />}
        </Tabs>
      </main>
    );
  };
  return (
    <>
      <Header run={run} connectionState={connectionState} actions={actions} onComponent={showComponent} />
      <Notice run={run} connectionState={connectionState} />
      <Outcomes actions={actions} />
      {run && content(run)}
    </>
  );
}
