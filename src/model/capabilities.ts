/**
 * What the engine and the store may assume about a component before it starts. They use these fields instead of
 * checking whether it is a program or a built-in. Facts that are known only once a task has started are in `Traits`.
 */
export interface Capabilities {
  /** Its tasks are processes, so they can hang, be killed, and be replaced by a reload or a change of scale. */
  readonly hasProcesses: boolean;
}

export interface SpoutCapabilities extends Capabilities {
  readonly input: InputKind;
  /** The user says that its files follow each other in order of time. */
  readonly isSorted?: boolean;
}

/**
 * - `finite`: files that can be read again from any position, and that come to an end.
 * - `log`: a server's log, such as a Kafka topic. It can be read again from a position, and a new run does not start it over.
 * - `live`: a feed that never repeats a tuple, and cannot be read again.
 * - `requests`: like `live`, but a client waits for the outcome of each root, and the roots have no order.
 * - `unknown`: it starts over in each run, unless it keeps a position in its state.
 */
export type InputKind = "finite" | "log" | "live" | "requests" | "unknown";

export interface BoltCapabilities extends Capabilities {
  /**
   * The component writes its input out of the topology and emits nothing. Any state that it reports is the length of its
   * output.
   */
  readonly isSink: boolean;
  /** The component writes to the host's standard output, where nothing can be taken back. */
  readonly prints: boolean;
}

export function neverRepeats({ input }: SpoutCapabilities): boolean {
  return input === "log" || input === "live" || input === "requests";
}

/** Whether a run could give the whole input again, so that starting over loses nothing. */
export function readsFiniteFiles(spouts: readonly { readonly capabilities: SpoutCapabilities }[]): boolean {
  return spouts.every(({ capabilities }) => capabilities.input === "finite");
}
