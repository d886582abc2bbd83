import type { Codec } from "../values/rows.ts";
import type { Path, Problems } from "./problems.ts";
import type { VariableUse } from "./secrets.ts";
import type { ComponentSpec, TopologySpec } from "./spec.ts";

/** The data that all the checks of one topology share. */
export interface Context {
  readonly variableUses?: readonly VariableUse[];
  readonly top: TopologySpec;
  /** The folder that relative paths start from. */
  readonly dir: string;
  /** If set, this codec overrides every `codec` key in the topology. */
  readonly codec: Codec | undefined;
  readonly problems: Problems;
}

/** A component as the user wrote it, before defaults are applied. */
export interface Declaration {
  readonly name: string;
  readonly role: "spout" | "bolt";
  readonly spec: ComponentSpec;
  readonly path: Path;
}
