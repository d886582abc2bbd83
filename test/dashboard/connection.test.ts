import { once } from "node:events";
import { connect, createServer } from "node:net";
import t from "tap";
import { command } from "../observe/support.ts";
import { range } from "../support/components.ts";
import { newWindow, open, openTab } from "./browser.ts";
import { linkOf, pipeline } from "./fixtures.ts";

/** Forwards a loopback port to the dashboard, as `ssh -L` does. A stall holds back the bytes of the open connections. */
async function startRelay(t, target: URL) {
  const pairs = [];
  const server = createServer((browser) => {
    const host = connect(Number(target.port), target.hostname);
    for (const [from, to] of [
      [browser, host],
      [host, browser],
    ]) {
      from.on("data", (bytes) => to.write(bytes)).on("end", () => to.end());
      from.on("error", () => to.destroy());
    }
    pairs.push({ browser, host });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const each = (sides, action) => {
    for (const pair of pairs) for (const side of sides) pair[side][action]();
  };
  t.teardown(() => {
    server.close();
    each(["browser", "host"], "destroy");
  });
  return {
    link: Object.assign(new URL(target), { port: server.address().port }),
    stall: (...senders) => each(senders, "pause"),
    resume: () => each(["browser", "host"], "resume"),
  };
}

/** Clicks Pause while the host cannot hear it, and checks that the page says so and that the run is never paused. */
async function pauseInVain(t, folder, { page, status, button, surprises }, recover) {
  await button("Pause").click();
  await status("not responding");
  t.match(await page.getByRole("alert").allTextContents(), [
    /not responding.*figures are from/,
    /^Pause got no answer.*will not start later/,
  ]);
  recover();
  await status(/running|paused/);
  // The host answers a page's commands in order, so it has dealt with Pause by the time that this is answered.
  await page.getByRole("tab", { name: "Trace" }).click();
  await button("Show held tuples").click();
  await page.getByText(/No task holds a tuple|Root of its oldest tuple/).waitFor();
  t.match((await command(folder, "status")).stdout, /^demo: flowing/);
  await button("Pause").click();
  await status("paused");
  t.strictSame(surprises, []);
}

// These tests mostly wait for the page to notice silence, so they run side by side.
t.test("the page notices silence", { jobs: 3 }, async (t) => {
  t.test("the host is frozen", async (t) => {
    const folder = pipeline(t);
    const tab = await open(t, folder);
    tab.run.child.kill("SIGSTOP");
    await pauseInVain(t, folder, tab, () => tab.run.child.kill("SIGCONT"));
  });

  t.test("a forwarded connection stalls, though only towards the host", async (t) => {
    const folder = pipeline(t);
    const relay = await startRelay(t, await linkOf(folder.start(["--ui"])));
    const tab = await openTab(await newWindow(t), relay.link);
    relay.stall("browser");
    await pauseInVain(t, folder, tab, relay.resume);
  });

  t.test("a connection that stalls for good is replaced, and the open view carries on", async (t) => {
    const relay = await startRelay(t, await linkOf(pipeline(t).start(["--ui"])));
    const window = await newWindow(t);
    await window.clock.install();
    const { page, status, button } = await openTab(window, relay.link);
    await button("Tap work to print").click();
    const tuples = page.getByRole("list", { name: "Tuples" }).locator("code");
    await tuples.first().waitFor();
    relay.stall("browser", "host");
    await status("not responding");
    const before = await tuples.allTextContents();
    await window.clock.fastForward(10_000);
    await status("running");
    await tuples.first().filter({ hasNotText: before[0] }).waitFor();
    t.equal(await page.getByRole("alert").filter({ hasText: /./ }).count(), 0, "no error is left on the page");
  });
});

t.test("ten tabs tap at once, and Pause works in the last", async (t) => {
  const run = pipeline(t).start(["--ui"]);
  const link = await linkOf(run);
  const window = await newWindow(t);
  const tabs = [];
  for (const _ of range(10)) {
    const tab = await openTab(window, link);
    await tab.button("Tap work to print").click();
    tabs.push(tab);
  }
  for (const { page } of tabs) await page.getByRole("list", { name: "Tuples" }).locator("code").first().waitFor();
  await tabs.at(-1).button("Pause").click();
  for (const { status } of tabs) await status("paused");
  t.equal(run.stderr.match(/polybolt: paused/g).length, 1);
});
