/**
 * Measures how long a spout's source has had no new data, which `--until-idle` and `after` need to know. Time in which
 * the source could not be asked does not count, because unread data may have been waiting in it then.
 */
export class IdleTimer {
  ms = 0;
  private since: number | undefined;

  /**
   * Records that the source had no new data. `ms` is then above zero, which tells the engine that the spout has read
   * all that there is.
   */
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
