import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import tap from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { Page, pages } from "./pages.ts";

function resolves(link: string, page: Page): boolean {
  const [path, anchor] = link.split("#").map(decodeURIComponent);
  const file = path === "" ? page.file : join(dirname(page.file), path);
  if (!existsSync(packagePath(file))) return false;
  if (anchor === undefined || !file.endsWith(".md")) return true;
  return (pages.find((other) => other.file === file) ?? new Page(file)).anchors.includes(anchor);
}

for (const page of pages) {
  const broken = page.links.filter((link) => !URL.canParse(link) && !resolves(link, page));
  tap.same(broken, [], `the links of ${page.file} resolve`);
}

const [page] = pages;
tap.notOk(resolves("#no-such-heading", page) || resolves("no-such-page.md", page), "a broken link is noticed");
