import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import type { RunOptions } from "./running.ts";

const QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"].map((what) => `--disable-${what}`);

/**
 * Calls `run` with options that keep the run's dashboard open in a real browser. The browser is started first, so that
 * its start is not measured.
 */
export async function withDashboard<Result>(run: (options: RunOptions) => Promise<Result>): Promise<Result> {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: [...QUIET, "--no-first-run"] });
  try {
    const page = await browser.newPage();
    return await run({
      flags: ["--ui"],
      async meanwhile(host) {
        const link = await new Promise<string>((resolve) => {
          host.stderr?.on("data", (text) => {
            const [found] = /http:\S+/.exec(String(text)) ?? [];
            if (found) resolve(found);
          });
        });
        await page.goto(link);
        await page.getByText("running").first().waitFor();
      },
    });
  } finally {
    await browser.close();
  }
}
