import type { Command } from "commander";

/** The options for reading a topology that was written for Storm. */
export interface ImportOptions {
  /** For Flux: the properties file that supplies the value of each `${key}`. */
  readonly filter?: string;
  /** For Flux: if true, each `${ENV-NAME}` is replaced by the environment variable NAME. */
  readonly envFilter?: boolean;
  /** For streamparse: the name of the entry of `envs` in `config.json` that is used. */
  readonly environment?: string;
}

/**
 * The import options from the command line. They apply each time that a topology is loaded, because one command may
 * read its topology many times.
 */
export const importFlags: ImportOptions = {};

export function withImportOptions(command: Command): Command {
  return command
    .optionsGroup("For topologies from Storm:")
    .option("--filter <file>", "Flux: substitute keys from this properties file")
    .option("--env-filter", "Flux: substitute ENV-NAME keys from the environment")
    .option("--environment <name>", "streamparse: the environment in config.json")
    .optionsGroup("Options:")
    .hook("preAction", () => {
      const { filter, envFilter, environment } = command.opts();
      Object.assign(importFlags, { filter, envFilter, environment });
    });
}
