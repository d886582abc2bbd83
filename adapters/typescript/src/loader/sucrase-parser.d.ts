declare module "sucrase/dist/parser/index.js" {
  export function parse(
    source: string,
    jsx: boolean,
    typeScript: boolean,
    flow: boolean,
  ): {
    tokens: { start: number; end: number; scopeDepth: number }[];
    /** The last scope is the whole file. */
    scopes: { startTokenIndex: number; endTokenIndex: number; isFunctionScope: boolean }[];
  };
}
