import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { packagePath } from "../base/package-root.ts";
import type { Builtin, BuiltinOption } from "./builtin.ts";
import { builtins } from "./index.ts";

export const PAGE = packagePath("docs", "builtins.md");
const MARK = "<!-- The rest comes from the declarations: node --import tsx src/builtins/reference.ts -->";

/** Returns the text of docs/builtins.md with its reference section generated again from the built-ins' declarations. */
export function withReference(page: string, all: Iterable<Builtin> = builtins.values()): string {
  const [prose] = page.split(MARK);
  return `${prose}${[MARK, "## Reference", ...Array.from(all, section)].join("\n\n")}\n`;
}

function section({ name, role, description, guarantee, options, maxParallelism }: Builtin): string {
  const rows = Object.entries(options).map(([key, option]) => optionRow(key, option));
  const table = ["| Option | Type | Default | Meaning |", "|---|---|---|---|", ...rows].join("\n");
  return [
    `### \`${name}\` ${role === "bolt" ? "sink" : "spout"}`,
    `${description}${maxParallelism === 1 ? " It runs as one task." : ""}`,
    `**Guarantee.** ${guarantee}`,
    rows.length > 0 ? table : "It has no options.",
  ].join("\n\n");
}

function optionRow(key: string, { type, choices, required, default: fallback, description }: BuiltinOption): string {
  const cells = [
    `\`${key}\``,
    choices?.map((choice) => `\`${choice}\``).join(", ") ?? type,
    required ? "required" : fallback === undefined ? "" : `\`${fallback}\``,
    description,
  ];
  return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, withReference(readFileSync(PAGE, "utf8")));
