/** A fault that the user can mend. It is shown as its message alone, never with a host stack trace. */
export class UserError extends Error {
  /** 2 for bad usage or a bad topology, 1 for a run that failed. */
  readonly exitCode: 1 | 2;

  constructor(message: string, exitCode: 1 | 2 = 2) {
    super(message);
    this.name = "UserError";
    this.exitCode = exitCode;
  }
}
