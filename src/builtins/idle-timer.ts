/**
 * Measures how long a source has had nothing new, which `--until-idle` and `after` need to know. Time in which the source
 * could not be asked does not count, because it may have had a backlog then.
 */
export class IdleTimer {
  ms = 0;
  private since: number | undefined;

  /** After this call `ms` is above zero, which tells the engine that the spout has caught up. */
  sawNothing(): void {
    const now = performance.now();
    this.since ??= now;
    this.ms = Math.max(1, now - this.since);
  }

  /** Starts again from zero, because the source had something new or did not answer. */
  end(): void {
    this.since = undefined;
    this.ms = 0;
  }
}
