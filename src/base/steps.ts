/** A procedure that yields whenever it must wait, and is resumed at each step of the engine. */
export type Steps<Result = void> = Generator<void, Result>;
