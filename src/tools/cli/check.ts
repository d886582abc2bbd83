import { printable } from "../../base/printable.ts";
import type { Component } from "../../model/topology.ts";
import { resolveLaunch } from "../../subprocess/process/launch.ts";
import { loadTopology } from "../../topology/load.ts";

/** Checks a topology file, and shows what each component will be started with. */
export async function check(file: string): Promise<void> {
  const { name, spouts, bolts } = await loadTopology(file);
  const components = [...spouts, ...bolts];
  const width = Math.max(...components.map((component) => component.name.length));
  console.log(printable(`${file}: the topology ${name} has no problems`));
  for (const component of components) {
    const tasks = component.parallelism === 1 ? "1 task " : `${component.parallelism} tasks`;
    console.log(
      printable(`  ${component.role.padEnd(5)}  ${component.name.padEnd(width)}  ${tasks}  ${runner(component)}`),
    );
  }
}

function runner({ source }: Component): string {
  if (source.kind === "builtin") return `built-in ${source.name}`;
  const { interpreter, packages } = resolveLaunch(source);
  return packages === undefined ? interpreter : `${interpreter}, with the packages of ${packages}`;
}
