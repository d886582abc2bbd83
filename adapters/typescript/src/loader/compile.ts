import { transform } from "sucrase";
import { parse } from "sucrase/dist/parser/index.js";
import { isTypeScript } from "./specifiers.ts";

/** Gives the start and the end of an import's specifier in the code. */
type Span = [start: number, end: number];

export interface Compiled {
  readonly code: string;
  /**
   * The places of the code's import specifiers. This is set only for an ES module that can be loaded synchronously. For
   * example, it is undefined if the code has a top-level `await` or `import()`.
   */
  readonly imports?: Span[];
}

export function compile(source: string, path: string): Compiled {
  const code = isTypeScript(path) ? stripTypes(source, path) : source;
  return { code, imports: staticImports(code, isTypeScript(path)) };
}

/** Removes the types from TypeScript. Every line keeps its number, so stack traces need no source map. */
function stripTypes(source: string, path: string): string {
  try {
    return transform(source, {
      transforms: ["typescript"],
      disableESTransforms: true,
      injectCreateRequireForImportRequire: true,
    }).code;
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number; column: number } };
    if (loc === undefined) throw error;
    // Replace the stack, because the parser's frames would hide the place of the mistake in the user's file.
    const syntaxError = new SyntaxError(message);
    syntaxError.stack = `SyntaxError: ${message}\n    at ${path}:${loc.line}:${loc.column}`;
    throw syntaxError;
  }
}

function staticImports(code: string, knownAsModule: boolean): Span[] | undefined {
  const { tokens, scopes } = parse(code, false, false, false);
  const words = tokens.map(({ start, end }) => code.slice(start, end));
  const functions = scopes.slice(0, -1).filter((scope) => scope.isFunctionScope);
  const inFunction = (i: number) => functions.some((scope) => scope.startTokenIndex <= i && i < scope.endTokenIndex);
  const imports: Span[] = [];
  let exports = false;
  for (const [i, word] of words.entries()) {
    const next = words[i + 1] ?? "";
    if (word === "await" && !inFunction(i)) return undefined;
    if (word === "import" && next === "(") return undefined;
    if (word === "import" && next === "." && !/^(url|dirname|filename)$/.test(words[i + 4])) return undefined;
    if (word === "export" && tokens[i].scopeDepth === 0 && words[i - 1] !== "." && next !== ":") exports = true;
    if ((word === "import" || word === "from") && /^["']/.test(next)) {
      imports.push([tokens[i + 1].start + 1, tokens[i + 1].end - 1]);
    }
  }
  return knownAsModule || exports || imports.length > 0 ? imports : undefined;
}
