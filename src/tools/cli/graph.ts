import { describe } from "../../host/monitor/description.ts";
import { loadTopology } from "../../topology/load.ts";
import { GRAPH_FORMATS } from "../dashboard/graph-formats.ts";

/** Prints a topology as a diagram. */
export async function graph(file: string, { format }: { format: keyof typeof GRAPH_FORMATS }): Promise<void> {
  console.log(GRAPH_FORMATS[format](describe(await loadTopology(file))).join("\n"));
}
