import { Command, CommanderError } from "commander";
import { parse } from "shell-quote";
import tap from "tap";
import { fences, pages } from "./pages.ts";

const program = await realProgram();

/** The CLI's own commands and options, caught as it is about to parse, and with their actions taken out. */
async function realProgram(): Promise<Command> {
  Command.prototype.action = function () {
    return this;
  };
  return new Promise((resolve, reject) => {
    Command.prototype.parseAsync = function () {
      resolve(this);
      // The CLI would exit after parsing.
      return new Promise(() => {});
    };
    import("../../src/tools/cli/main.ts").catch(reject);
  });
}

function silence(command: Command): void {
  command.configureOutput({ writeOut() {}, writeErr() {} }).commands.forEach(silence);
}

/** The parser's complaint, if it has one. A mention in prose may leave arguments out, or put NAMES in their place. */
function complaint(args: string[], isMention = false): string | undefined {
  try {
    program.parse(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    const isPartial =
      /missing|^commander\.help$/i.test(error.code) || /(argument|value) '[^a-z']+' is invalid/.test(error.message);
    if (error.exitCode !== 0 && !(isMention && isPartial)) return error.message;
  }
}

/** The arguments of each polybolt command in a line of shell. */
function commandsIn(line: string): string[][] {
  const commands: string[][] = [[]];
  for (const word of parse(line.replace(/\s\d>/g, " >"), (name) => name)) {
    if (typeof word === "string" || word.op === "glob") commands.at(-1).push(word.pattern ?? word);
    else commands.push([]);
  }
  return commands.flatMap((words) => {
    const start = words.findIndex((word) => /^(.*bin\/)?polybolt$|dist\/cli\.js$/.test(word));
    const isArgument = ["cd", "git", "npm", "pip", "gem"].includes(words[0]);
    return start < 0 || isArgument ? [] : [words.slice(start + 1)];
  });
}

function shellLines({ language, text }): string[] {
  const lines = text.replaceAll("\\\n", " ").split("\n");
  if (language === "sh" || language === "bash") return lines;
  const prefix = { ini: /^Exec\w+=/, dockerfile: /^CMD / }[language] ?? /^\$ /;
  return lines
    .filter((line) => prefix.test(line))
    .map((line) => line.replace(prefix, ""))
    .map((line) => (line.startsWith("[") ? JSON.parse(line).join(" ") : line));
}

silence(program);

tap.test("the parser refuses what the CLI would", async (t) => {
  t.match(complaint(commandsIn("A=1 polybolt run a.yaml --wach | head")[0]), /unknown option '--wach'/);
  t.match(complaint(["dead-letters", "lsit"], true), /unknown command/);
  t.match(complaint(["run"]), /missing required argument/);
});

tap.test("every command in a block is accepted", async (t) => {
  for (const fence of fences) {
    for (const args of shellLines(fence).flatMap(commandsIn)) {
      t.equal(complaint(args), undefined, `${fence.place}: polybolt ${args.join(" ")}`);
    }
  }
});

tap.test("every command that the prose mentions exists, with its flags", async (t) => {
  for (const { file, codeSpans } of pages) {
    for (const span of new Set(codeSpans.filter((text) => text.startsWith("polybolt ")))) {
      t.equal(complaint(commandsIn(span)[0], true), undefined, `${file}: ${span}`);
    }
  }
});
