// The benchmark loads this file into the host, to learn the CPU time and memory of that process without its children.
import { writeFileSync } from "node:fs";

process.on("exit", () => writeFileSync("usage.json", JSON.stringify(process.resourceUsage())));
