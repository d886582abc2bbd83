import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import tap from "tap";
import { linkOf } from "./fixtures.ts";

const PATIENCE_MS = 120_000;
const QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"].map((what) => `--disable-${what}`);

export const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: [...QUIET, "--no-first-run"],
});
tap.teardown(() => browser.close());

/** The tabs of one window share the browser's limit on connections, as a user's tabs do. */
export async function newWindow(t) {
  const window = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  window.setDefaultTimeout(PATIENCE_MS);
  t.teardown(() => window.close());
  return window;
}

/** Opens the dashboard in a new tab. `surprises` gathers script errors, dialogs and requests to other servers. */
export async function openTab(window, link: URL) {
  const page = await window.newPage();
  const surprises = [];
  page.on("pageerror", (error) => surprises.push(error.message));
  page.on("console", (message) => /policy|trusted/i.test(message.text()) && surprises.push(message.text()));
  page.on("dialog", (dialog) => surprises.push(dialog.message()));
  page.on("request", (sent) => sent.url().startsWith(link.origin) || surprises.push(sent.url()));
  await page.goto(link.href);
  const status = (text) => page.getByRole("status", { name: "Status" }).getByText(text).waitFor();
  await status("running");
  const button = (name) => page.getByRole("button", { name });
  const view = (name) => page.getByRole("tab", { name }).click();
  return { page, surprises, status, button, view };
}

/** Starts a run and opens its dashboard. */
export async function open(t, folder, flags = []) {
  const run = folder.start([...flags, "--ui"]);
  const link = await linkOf(run);
  return { run, link, ...(await openTab(await newWindow(t), link)) };
}
