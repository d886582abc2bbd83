import type { ComponentFigures, Figures } from "../../../host/monitor/figures.ts";

/** Returns the latest figures with their rates averaged. Tuples move in batches, so the rates of single seconds vary a lot. */
export function averageFigures(recent: readonly Figures[]): Figures {
  const latest = recent[recent.length - 1];
  const timesNamed = (name: string | null) => recent.filter(({ bottleneck }) => bottleneck === name).length;
  const candidates = recent.map(({ bottleneck }) => bottleneck).reverse();
  return {
    ...latest,
    bottleneck: candidates.sort((a, b) => timesNamed(b) - timesNamed(a))[0],
    components: latest.components.map((_, index) => averaged(recent.map(({ components }) => components[index]))),
  };
}

function averaged(recent: readonly ComponentFigures[]): ComponentFigures {
  const latest = recent[recent.length - 1];
  const mean = (read: (figures: ComponentFigures) => number) =>
    recent.reduce((sum, figures) => sum + read(figures), 0) / recent.length;
  return {
    ...latest,
    rates: {
      received: mean(({ rates }) => rates.received),
      emitted: mean(({ rates }) => rates.emitted),
      acked: mean(({ rates }) => rates.acked),
      failed: mean(({ rates }) => rates.failed),
    },
    capacity: mean(({ capacity }) => capacity),
    blocked: mean(({ blocked }) => Number(blocked)) > 0.5,
    streams: latest.streams.map((one) => ({
      ...one,
      rate: mean(({ streams }) => streams.find(({ stream }) => stream === one.stream)?.rate ?? 0),
    })),
  };
}
