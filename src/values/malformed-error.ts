/** Thrown when bytes are not valid JSON or not valid msgpack. */
export class MalformedError extends Error {
  /** The index in the buffer at which the error was found. */
  readonly position: number;

  constructor(message: string, position: number) {
    super(message);
    this.name = "MalformedError";
    this.position = position;
  }
}
