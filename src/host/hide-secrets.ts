import type { TaskEvents } from "../model/task.ts";

/**
 * Wraps a built-in's events so that `hide` removes secrets from every error text. These texts go on to logs, summaries
 * and dead letters.
 */
export function withSecretsHidden(events: TaskEvents, hide: (text: string) => string): TaskEvents {
  return {
    ...events,
    emit: (emit) => events.emit(emit.refusal === undefined ? emit : { ...emit, refusal: hide(emit.refusal) }),
    fail: (ids, error, rejection) => events.fail(ids, error && hide(error), rejection),
    answered: (answer) =>
      events.answered(answer.error === undefined ? answer : { ...answer, error: hide(answer.error) }),
    ended: (ending) =>
      events.ended({ ...ending, description: hide(ending.description), details: hide(ending.details) }),
  };
}
