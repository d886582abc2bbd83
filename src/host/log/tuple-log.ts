import type { Log } from "../../base/log.ts";
import { shown } from "../../engine/tracking/tracer.ts";
import type { IdRanges } from "../../model/task.ts";
import type { StartTask } from "../../model/task-start.ts";
import { observingRequests, overriding } from "../interpose.ts";

/** Implements Storm's `topology.debug`, which logs each tuple that these components receive, emit, ack and fail. */
export function loggingTuples(start: StartTask, components: ReadonlySet<string>, log: Log): StartTask {
  return (identity, events) => {
    if (!components.has(identity.component.name)) return start(identity, events);
    const say = (message: string) => log("info", identity.label, message);
    const task = start(
      identity,
      overriding(events, {
        emit(emit) {
          for (let row = 0; row < emit.rows.count; row++) say(`emitted on ${emit.stream}: ${shown(emit.rows, row)}`);
          return events.emit(emit);
        },
        ack(ids) {
          say(`acked ${idsText(ids)}`);
          events.ack(ids);
        },
        fail(ids, error, rejection) {
          say(`failed ${idsText(ids)}`);
          events.fail(ids, error, rejection);
        },
      }),
    );
    return observingRequests(task, (request) => {
      if (request.command !== "tuples") return;
      const { component, task, stream } = request.origin;
      let { id } = request;
      for (const rows of request.parts) {
        for (let row = 0; row < rows.count; row++)
          say(`received #${id++} from ${component}[${task}] on ${stream}: ${shown(rows, row)}`);
      }
    });
  };
}

function idsText(ids: IdRanges): string {
  const firsts = ids.filter((_, index) => index % 2 === 0);
  return firsts
    .map((first, index) => {
      const last = first + ids[index * 2 + 1] - 1;
      return last > first ? `#${first} to #${last}` : `#${first}`;
    })
    .join(", ");
}
