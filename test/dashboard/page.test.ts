import { writeFileSync } from "node:fs";
import t from "tap";
import { print, pythonBolt, pythonSpout, range } from "../support/components.ts";
import { exited, project } from "../support/project.ts";
import { browser, open } from "./browser.ts";
import { BIG, FIELDS, HTML, NUMBERS, passing, pipeline } from "./fixtures.ts";

t.test("a run with a slow bolt", async (t) => {
  const folder = pipeline(t, "time.sleep(0.06)", {
    inputs: [{ from: "numbers", grouping: "fields", fields: ["number"] }],
  });
  const { run, link, page, surprises, status, button, view } = await open(t, folder);
  const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };

  await t.test("the graph shows languages, groupings and rates, and marks the slow bolt alone", async (t) => {
    await button("work, Python, bottleneck").waitFor();
    t.equal(await page.locator(".node", { hasText: "bottleneck" }).count(), 1);
    await button("Tap numbers to work")
      .filter({ hasText: /^[1-9][\d.]*\/sfields\(number\)$/ })
      .waitFor();
    t.equal(await page.title(), "demo · polybolt");
    t.equal(await page.evaluate(() => document.getAnimations().length), 0, "nothing is animated");
  });

  await t.test("a component has charts, and the page has two themes", async (t) => {
    await button("Bottleneck: work").click();
    const load = page.getByRole("figure").filter({ hasText: /^Loadbusy (\d\d|100)%/ });
    await load.waitFor();
    t.equal(await page.locator("figure canvas").count(), 5);
    const backgrounds = new Set();
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    }
    t.equal(backgrounds.size, 2);
  });

  await t.test("a click on an edge taps it; HTML stays text, and a big integer exact", async (t) => {
    await button("Tap work to print").click();
    const tuple = await page.getByRole("list", { name: "Tuples" }).locator("code").first().textContent();
    t.equal(tuple.replace(/\d+/, "N"), `{"number":N,"big":${BIG},"text":"${HTML}"}`);
    t.equal(await page.locator("main img, main script").count(), 0);
  });

  await t.test("a trace shows each hop", async (t) => {
    await view("Trace");
    await button("Trace the next root").click();
    const hops = page.getByRole("table", { name: "Hops" });
    await hops.waitFor();
    const rows = await hops.locator("tbody tr").allTextContents();
    t.match(rows, [/^numbers\[/, /work\[/, /print\[/]);
    for (const row of rows) t.match(row, `${BIG},"${HTML}"]acked`);
    await button("Show held tuples").click();
    t.match(await page.getByRole("table", { name: "Held tuples" }).textContent(), "work[");
  });

  await t.test("the keyboard alone moves through the graph and the views, scales, pauses and resumes", async (t) => {
    await page.reload();
    await button("Bottleneck: work").waitFor();
    await press("Tab", "Tab");
    t.equal(await focused(), "Pause");
    await press("Tab", "ArrowRight");
    t.match(await focused(), "Tap numbers to work");
    await press("Enter");
    await page.getByRole("list", { name: "Tuples" }).getByRole("listitem").first().waitFor();
    await press("ArrowRight");
    t.match(await focused(), /^work, /);
    await press("Enter");
    await button("Scale").waitFor();
    await press("Tab", "Tab", "Tab", "Tab");
    t.match(await focused(), /^Component/, "the graph is one stop, then come its zoom and the current tab");
    await press("ArrowLeft");
    await page.getByRole("table", { name: "Components" }).waitFor();
    await press("ArrowRight");
    await button("Scale").waitFor();
    await press("Tab", "Tab", "ArrowUp", "Enter");
    await button("work, Python ×2").waitFor();

    await button("Pause").press("Enter");
    await status("paused");
    await button("Tap numbers to work").filter({ hasText: /^0\/s/ }).waitFor();
    await press("Space");
    await status("running");
  });

  await t.test("a refused scaling says why, and the Tasks box goes back to the real number", async (t) => {
    const tasks = page.getByRole("spinbutton", { name: "Tasks" });
    await tasks.fill("1000000");
    await button("Scale").click();
    t.match(await page.getByRole("alert").textContent(), /^Scaling work failed: .*tasks/);
    t.equal(await tasks.inputValue(), "2");
    await button("Dismiss").click();
  });

  await t.test("a scaling that fails after the view has changed says why too", async (t) => {
    writeFileSync(
      folder.path("work.py"),
      'import os, time\nwhile not os.path.exists("fail"): time.sleep(0.02)\nraise SystemExit("no licence left")\n',
    );
    await page.getByRole("spinbutton", { name: "Tasks" }).fill("3");
    await button("Scale").click();
    await view("Log");
    await view("Component");
    await button("Scaling…").waitFor();
    await view("Overview");
    writeFileSync(folder.path("fail"), "");
    t.match(await page.getByRole("alert").textContent(), /^Scaling work failed: work keeps its 2 tasks/);
    await button("Dismiss").click();
  });

  await t.test("without the token the page shows nothing of the run", async (t) => {
    const stranger = await browser.newPage();
    await stranger.goto(link.origin);
    t.match(await stranger.locator(".notice").textContent(), "token is missing");
    t.notMatch(await stranger.locator("body").textContent(), /demo|numbers/);
    await stranger.close();
  });

  await t.test("the page outlives the run, and says how it ended", async (t) => {
    run.child.kill("SIGTERM");
    exited(t, await run.ended, 0);
    await status("ended");
    t.match(await page.locator(".notice").textContent(), /was stopped after .* Exit code 0/);
    await view("Overview");
    const acked = page
      .getByRole("row", { name: /^print/ })
      .getByRole("cell")
      .nth(5);
    t.equal(await acked.textContent(), run.rows.length.toLocaleString("en-US"), "with the final counts");
    t.equal(await button("Pause").count(), 0);
  });
  t.strictSame(surprises, []);
});

t.test("a failing tuple: its traceback, its dead letter and its replay; then the host is killed", async (t) => {
  const folder = pipeline(t, 'if tup["number"] == 3 and not os.path.exists("mended"): raise ValueError(tup["text"])');
  const { run, page, surprises, status, button, view } = await open(t, folder);

  await view("Log");
  await page.getByLabel("Level").selectOption("error");
  const entry = await page.getByRole("list", { name: "Log entries" }).getByRole("listitem").first().textContent();
  t.match(entry, /Traceback.*work\.py/s);
  t.match(entry, `ValueError: ${HTML}`);
  await page.getByLabel("Search the log").fill("no such words");
  await page.getByText("No entry matches").waitFor();

  await view("Dead letters");
  await button("Replay 1").waitFor();
  await folder.cli(["dead-letters", "replay", "topology.yaml"]).ended;
  // The letter has failed again, so the count is the same but the id is new.
  await button("Replay 2").waitFor();
  await page.locator("summary").click();
  t.equal(await page.locator("summary code").textContent(), `[3,${BIG},"${HTML}"]`);
  t.match(await page.locator("details pre").innerText(), `ValueError: ${HTML}`);
  writeFileSync(folder.path("mended"), "");
  await button("Replay 2").click();
  await page.getByText("Replayed 1; none failed again.").waitFor();
  await page.getByText("No dead letters").waitFor();
  await run.until(() => run.stdout.includes(`{"number":3,"big":${BIG},`));

  run.child.kill("SIGKILL");
  await status("disconnected");
  t.match(await page.locator(".notice.bad").textContent(), /connection to polybolt is lost.*figures are from/);
  t.strictSame(surprises, []);
});

t.test(
  "a run that drains says so, keeps its traceback in a flood of debug lines, and ends with final counts",
  async (t) => {
    const folder = project(t, {
      "topology.yaml": {
        timeout: "10m",
        spouts: { numbers: { run: "source.py", outputs: ["n"] } },
        bolts: { work: { run: "work.py", inputs: [{ from: "numbers" }], outputs: ["n"] }, print: print("work") },
      },
      "source.py": pythonSpout(`
      sent = False
      def next_tuple(self):
          if not self.sent and os.path.exists("begin"):
              self.sent = True
              for n in range(50):
                  self.emit([n], tup_id=n)
    `),
      "work.py": pythonBolt(`
      def process(self, tup):
          while not os.path.exists("finish"):
              time.sleep(0.02)
          if tup["n"] == 0:
              raise ValueError("the first is bad")
          for line in range(50):
              self.log(f"detail {line}", level="debug")
          self.report_metric("seen", 1)
          self.emit([tup["n"]])
    `),
    });
    const { run, page, status, view, button } = await open(t, folder);
    const cellsOf = (table, row) =>
      page.getByRole("table", { name: table }).getByRole("row", { name: row }).getByRole("cell").allTextContents();
    writeFileSync(folder.path("begin"), "");
    await button("Bottleneck: work").waitFor();
    run.child.kill("SIGTERM");
    await status("draining");
    t.ok(await button("Pause").isDisabled());
    writeFileSync(folder.path("finish"), "");
    exited(t, await run.ended, 3);
    await status("ended");

    t.strictSame((await cellsOf("Components", /^work/)).slice(5, 8), ["49", "3", "0"], "acked, failed and queued");
    await page.locator(".node", { hasText: "work" }).click();
    t.match(await cellsOf("Streams", /^default/), ["default", /^49$/]);
    t.strictSame(await cellsOf("Metrics", /^seen/), ["seen", "1", "49", "49"]);
    await view("Dead letters 1");
    t.strictSame(await page.locator("summary code").allTextContents(), ["[0]"]);
    await view("Log");
    t.match(await page.getByRole("list", { name: "Log entries" }).textContent(), /Traceback.*the first is bad/s);
  },
);

t.test("long names and narrow windows hide nothing", async (t) => {
  const name = "enrich-with-the-customer-profile-and-order-history";
  const folder = project(t, {
    "topology.yaml": {
      spouts: { numbers: { run: "source.py", outputs: FIELDS, max_pending: 5 } },
      bolts: { [name]: { run: "work.py", inputs: [{ from: "numbers" }], outputs: FIELDS }, print: print(name) },
    },
    "source.py": NUMBERS,
    "work.py": passing('time.sleep(0.05); self.log("a message")'),
  });
  const { page, view, button } = await open(t, folder);
  await page.setViewportSize({ width: 1280, height: 720 });
  await page.locator("td .badge", { hasText: "bottleneck" }).waitFor();
  const cutOff = await page.locator("td.numeric, td .badge").evaluateAll((all) =>
    all
      .filter((one) => {
        const cell = one.closest("td");
        const edge = Math.min(innerWidth, cell.getBoundingClientRect().right);
        return cell.scrollWidth > cell.clientWidth || one.getBoundingClientRect().right > edge + 1;
      })
      .map((one) => one.textContent),
  );
  t.strictSame(cutOff, [], "figures and badges are whole at 1280 px");

  await page.setViewportSize({ width: 400, height: 800 });
  const isWideAndInView = async (selector) => {
    const { x, width } = await page.locator(selector).first().boundingBox();
    return width > 300 && x + width <= 400;
  };
  await view("Log");
  t.ok(await isWideAndInView(".log pre"), "a log message has the window's width");
  await view("Trace");
  await button("Trace the next root").click();
  t.ok(await isWideAndInView(".trace td:has(code)"), "so have a hop's values");
  t.ok(await isWideAndInView(".timeline"));
});

t.test("with --watch the page follows from one run to the next", async (t) => {
  const folder = pipeline(t);
  const { run, button } = await open(t, folder, ["--watch"]);
  writeFileSync(folder.path("topology.yaml"), folder.read("topology.yaml").replace('"print"', '"renamed"'));
  await button("Tap work to renamed")
    .filter({ hasText: /^[1-9]/ })
    .waitFor();
  t.equal(await button("Tap work to print").count(), 0);
  run.child.kill("SIGTERM");
  await run.ended;
});

t.test("40 components are all in view, legible and apart, and the slow one is marked", async (t) => {
  const bolt = (run, from) => ({ run, inputs: [{ from }], outputs: FIELDS });
  const stages = ["a", "b", "c", "slow"];
  const bolts = Object.fromEntries([
    ...stages.map((name, at) => [name, bolt(name === "slow" ? "slow.py" : "work.py", stages[at - 1] ?? "numbers")]),
    ...range(34).map((index) => [`sink-${index}`, print(stages[index % 4])]),
    ["<b>&amp;", print("numbers")],
  ]);
  const folder = project(t, {
    "topology.yaml": { spouts: { numbers: { run: "source.py", outputs: FIELDS, max_pending: 20 } }, bolts },
    "source.py": NUMBERS,
    "work.py": passing(),
    "slow.py": passing("time.sleep(0.1)"),
  });
  const { run, page, surprises, button } = await open(t, folder);
  await button("slow, Python, bottleneck").waitFor();
  t.equal(await page.locator(".node strong").last().textContent(), "<b>&amp;");
  const boxesOf = (selector) =>
    page.locator(selector).evaluateAll((all) => all.map((one) => one.getBoundingClientRect().toJSON()));
  const [[frame], nodes, boxes] = await Promise.all([".viewport", ".node", ".node, .edge-label"].map(boxesOf));
  const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const isOutside = ({ left, right, top, bottom }) =>
    left < frame.left || right > frame.right || top < frame.top || bottom > frame.bottom;
  t.equal(nodes.length, 40);
  t.strictSame(
    boxes.filter((a) => boxes.some((b) => overlap(a, b))),
    [],
  );
  t.strictSame(nodes.filter(isOutside), []);
  t.ok(nodes.every(({ height }) => height > 19));
  t.strictSame(surprises, []);
  run.child.kill("SIGTERM");
  await run.ended;
});
