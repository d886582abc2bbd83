/** An error that the user can fix. Only its message is shown, never a stack trace of the host. */
export class UserError extends Error {
  /** The exit code is 2 for bad usage or a bad topology, and 1 for a run that failed. */
  readonly exitCode: 1 | 2;

  constructor(message: string, exitCode: 1 | 2 = 2) {
    super(message);
    this.name = "UserError";
    this.exitCode = exitCode;
  }
}
