import type { Context } from "./context.ts";
import type { EmitOptions } from "./options.ts";
import type { Route } from "./outbox.ts";
import { type Dialect, snapshot, Unsendable } from "./values/snapshot.ts";

/** Checks a component's emits against the streams and fields that it declares. */
export class Outputs {
  readonly #component: string;
  readonly #dialect: Dialect;
  /** The fields of each stream. This is undefined if the host does not send the declared outputs. */
  readonly #fields: Map<string, string[]> | undefined;
  readonly #routes = new Map<string, Route>();
  readonly #defaultRoute: Route | undefined;

  constructor(context: Context, dialect: Dialect) {
    const declared = context["stream->outputfields"];
    this.#component = context.componentid;
    this.#dialect = dialect;
    this.#fields = declared && new Map(Object.entries(declared));
    for (const [stream, fields] of this.#fields ?? []) {
      this.#routes.set(stream, { stream, width: fields.length, task: undefined, needTaskIds: false });
    }
    this.#defaultRoute = this.#routes.get("default");
  }

  route(values: readonly unknown[], options: EmitOptions | undefined): Route {
    const stream = options?.stream ?? "default";
    const route =
      (stream === "default" ? this.#defaultRoute : this.#routes.get(stream)) ?? this.#undeclared(stream, values.length);
    if (values.length !== route.width) throw this.#wrongWidth(stream, values.length);
    const task = options?.directTask;
    if (task === undefined) return route;
    if (!Number.isInteger(task) || task < 1) throw this.#misuse(stream, `directTask must be a task id, not ${task}`);
    return { ...route, task };
  }

  /** Converts the values of an emit from an object with field names to an array in the order of the fields. */
  inFieldOrder(named: unknown, options: EmitOptions | undefined): unknown[] {
    const stream = options?.stream ?? "default";
    if (typeof named !== "object" || named === null) {
      throw this.#misuse(
        stream,
        "emit takes an array of values, as in emit([word]), or an object, as in emit({ word })",
      );
    }
    if (!this.#fields) throw this.#misuse(stream, "this host does not name the fields, so emit takes an array");
    const fields = this.#fields.get(stream);
    if (fields === undefined) throw this.#notDeclared(stream);
    const keys = Object.keys(named);
    if (keys.length === fields.length && fields.every((field) => Object.hasOwn(named, field))) {
      return fields.map((field) => Reflect.get(named, field));
    }
    const advice = "Give exactly those keys, or put the object in an array to send it as one value";
    const given = keys.join(", ").slice(0, 200);
    throw this.#misuse(stream, `got the keys [${given}] for the fields [${fields.join(", ")}]. ${advice}`);
  }

  /** Checks a tuple's values, and copies them into `target` from index `start`. */
  copy(route: Route, values: readonly unknown[], target: unknown[], start: number): void {
    let index = 0;
    try {
      for (; index < route.width; index++) target[start + index] = snapshot(values[index], this.#dialect, 0);
    } catch (error) {
      throw error instanceof Unsendable ? this.#unsendable(route.stream, index, error.message) : error;
    }
  }

  #undeclared(stream: string, width: number): Route {
    if (!this.#fields) return { stream, width, task: undefined, needTaskIds: false };
    throw this.#notDeclared(stream);
  }

  #notDeclared(stream: string): Error {
    const declared = [...(this.#fields?.keys() ?? [])].join(", ") || "none";
    return this.#misuse(
      stream,
      `the stream is not declared (declared: ${declared}). Add it to the component's outputs`,
    );
  }

  #wrongWidth(stream: string, count: number): Error {
    const fields = this.#fields?.get(stream)?.join(", ");
    return this.#misuse(stream, `got ${count} values for the fields [${fields}]. Emit one value per field`);
  }

  #unsendable(stream: string, index: number, what: string): Error {
    const field = this.#fields?.get(stream)?.[index] ?? index;
    const advice = "Convert it to null, a boolean, a number, text, bytes, an array or a plain object";
    return this.#misuse(stream, `field "${field}" holds ${what}. ${advice}`);
  }

  #misuse(stream: string, problem: string): Error {
    return new TypeError(`"${this.#component}" cannot emit on stream "${stream}": ${problem}.`);
  }
}
