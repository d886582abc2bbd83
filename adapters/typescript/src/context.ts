/** The topology's `config`, merged with the component's `config`. */
export type Conf = Readonly<Record<string, unknown>>;

/** Describes this task's place in the topology. The keys have the names that Storm gives them. */
export interface Context {
  readonly taskid: number;
  readonly componentid: string;
  readonly "task->component": Readonly<Record<string, string>>;
  readonly "stream->outputfields"?: Readonly<Record<string, string[]>>;
  readonly "source->stream->fields"?: Readonly<Record<string, Record<string, string[]>>>;
  readonly [key: string]: unknown;
}
