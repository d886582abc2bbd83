import { readdirSync, readFileSync } from "node:fs";
import GithubSlugger from "github-slugger";
import { marked, type Token } from "marked";
import { packagePath } from "../../src/base/package-root.ts";

/**
 * A fenced block. The words after its language tell the tests what it is:
 *
 * - `fragment`: it looks whole but is not, so it is not run.
 * - `flux`: a Flux file.
 * - `file=NAME`, `exit=CODE`, `background` and `log`: steps of the tutorial; see tutorial.test.ts.
 */
export interface Fence {
  /** As in docs/state.md:7. */
  readonly place: string;
  readonly language: string;
  readonly marks: Record<string, string | true>;
  readonly text: string;
}

export class Page {
  readonly fences: Fence[] = [];
  readonly codeSpans: string[] = [];
  readonly links: string[] = [];
  readonly anchors: string[] = [];

  /** `file` starts at the package's root. */
  constructor(readonly file: string) {
    const source = readFileSync(packagePath(file), "utf8");
    const slugger = new GithubSlugger();
    let offset = 0;
    marked.walkTokens(marked.lexer(source), (token) => {
      if (token.type === "heading") this.anchors.push(slugger.slug(plainText(token)));
      else if (token.type === "link" || token.type === "image") this.links.push(token.href);
      else if (token.type === "codespan") this.codeSpans.push(token.text);
      else if (token.type === "html")
        this.links.push(...(token.text.match(/(?<=\b(?:src|srcset|href)=")[^"]+/g) ?? []));
      else if (token.type === "code" && token.lang) {
        offset = source.indexOf(`\`\`\`${token.lang}\n`, offset) + 1;
        const [language, ...words] = token.lang.split(/\s+/);
        const marks = Object.fromEntries(words.map((word) => [word.split("=")[0], word.split("=")[1] ?? true]));
        const place = `${file}:${source.slice(0, offset).split("\n").length}`;
        this.fences.push({ place, language, marks, text: `${token.text}\n` });
      }
    });
  }
}

function plainText(token: Token): string {
  return "tokens" in token && token.tokens ? token.tokens.map(plainText).join("") : token.text;
}

export const pages = [
  "README.md",
  ...readdirSync(packagePath("docs"), { recursive: true }).map((name) => `docs/${name}`),
]
  .filter((file) => file.endsWith(".md"))
  .map((file) => new Page(file));

export const fences = pages.flatMap((page) => page.fences).filter(({ marks }) => !marks.fragment);
