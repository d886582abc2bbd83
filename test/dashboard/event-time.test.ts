import t from "tap";
import { addEvents, eventTimeProject, following, summing, T } from "../observe/event-time-project.ts";
import { open } from "./browser.ts";

t.test("the page shows a watermark, what holds it back, and the rejected tuples", async (t) => {
  const folder = eventTimeProject(t, {
    idle_input: "1h",
    spouts: { fast: following("fast"), slow: following("slow") },
    bolts: { minutes: summing("fast", "slow") },
  });
  addEvents(folder, "fast", T + 600);
  addEvents(folder, "slow", T + 120);
  const { page, surprises, view } = await open(t, folder);
  const watermarks = page.getByRole("table", { name: "Watermarks" });
  await watermarks.getByText("2023-11-14T22:16:00Z").waitFor();
  addEvents(folder, "fast", T, T * 1000);
  await watermarks.getByText("1", { exact: true }).waitFor();
  const cells = ["minutes", "2023-11-14T22:16:00Z", /^[\d,]+d \d+h$/, "8m 0s", "1", /^slow \w+/];
  t.match(await watermarks.locator("td").allTextContents(), cells);

  await page.getByRole("button", { name: "minutes", exact: true }).click();
  await page.getByRole("table", { name: "Tasks" }).waitFor();
  t.match(await watermarks.locator("td").allTextContents(), cells, "the bolt's own view has it too");

  await view("Dead letters");
  const causes = page.locator(".letters .cause");
  await causes.nth(1).waitFor();
  t.match((await causes.allTextContents()).sort(), [/^future rejected by minutes\[/, /^late rejected by minutes\[/]);
  await page.getByRole("button", { name: "Replay all" }).click();
  await page.getByText("Replayed 2; 2 failed again. 1 tuple could not count").waitFor();
  t.strictSame(surprises, []);
});
