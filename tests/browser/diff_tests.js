/** The page of a diff. The runs "old" and "new" are benchmark_run of stories.c. */
/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { frame, overflowsSideways, pageTest, panelLines, plockanJson } from "./harness.js";
import { press, tableCells, testdata } from "./harness.js";

const BEFORE = testdata("x86-7.3-d/sysfs-before.data");
const AFTER = testdata("x86-7.3-d/sysfs-after.data");
const runsOf = (/** @type {string} */ side) => [1, 2, 3].map((run) => `${side}${run}/perf.data`);
const RUNS = ["diff", ...runsOf("old"), "--vs", ...runsOf("new"), "--totals"];

/** @param {Page} page */
function rowTitles(page) {
  return page
    .locator("#changes .opener > span")
    .evaluateAll((all) => all.map((each) => each.firstChild?.textContent ?? ""));
}

/**
 * A row with all that is under it.
 * @param {Page} page
 * @param {string} title
 */
function rowGroup(page, title) {
  return page.locator("#changes tbody", { has: page.getByRole("button", { name: title }) });
}

/**
 * From 0 for grey to 100.
 * @param {Page} page
 * @param {string} name
 */
async function rednessOf(page, name) {
  const style = await frame(page, name).getAttribute("style");
  return Number(style?.match(/--flame-worse\) (\d+)%/)?.[1]);
}

pageTest(
  "a diff has the verdicts, and colours its stacks",
  ["diff", BEFORE, AFTER],
  async (page) => {
    /** @type {{ rows: { class: string, verdict: string }[] }} */
    const { rows } = plockanJson("diff", BEFORE, AFTER);
    const expected = rows.slice(0, 12).map((row) => [row.class, row.verdict.replace("-", " ")]);
    const verdicts = await page.locator("#changes .verdict").allInnerTexts();
    assert.deepEqual(
      (await rowTitles(page)).map((title, i) => [title, verdicts[i]]),
      expected,
    );

    await page.locator("#heat").getByRole("button", { name: "d_lock", exact: true }).click();
    assert.match(
      await page.locator(".detail").innerText(),
      /Callers[^]*Before: [\d,]+ waits[^]*After\s+No waits/,
    );
    assert.match((await frame(page, "d_lock").getAttribute("aria-label")) ?? "", / 0 ns after \(-/);
    assert.match(
      (await frame(page, "d_lock").getAttribute("style")) ?? "",
      /--flame-better\) 100%/,
    );
    for (const width of [1100, 820, 360]) {
      await page.setViewportSize({ width, height: 700 });
      assert.equal(await overflowsSideways(page), false, `${width} px`);
    }
    assert.equal(await page.locator("tr.item td").filter({ visible: false }).count(), 0);
  },
);

pageTest(
  "a diff from no contention is all new",
  ["diff", "calm/perf.data", "markup/perf.data"],
  async (page) => {
    await page.locator(".opener").first().click();
    assert.match((await tableCells(page))[0][4], /^new$/);
    assert.ok((await page.locator(".detail").innerText()).includes("<script>"));
    assert.match((await frame(page, "all").getAttribute("style")) ?? "", /--flame-worse\) 100%/);
  },
);

pageTest("each run and the reason for no verdict need no click", RUNS, async (page) => {
  const grown = rowGroup(page, "grown_00");
  assert.match(
    await grown.locator(".note").innerText(),
    /runs\s+50.1 ms, 50.2 ms, 50.3 ms → 64.1 ms, 64.2 ms, 64.3 ms/,
  );
  const places = await grown
    .locator(".run-dots span span")
    .evaluateAll((dots) => dots.map((dot) => Math.round(parseFloat(dot.style.left))));
  assert.deepEqual(places, [78, 78, 78, 100, 100, 100]);
  await grown.locator(".opener").click();
  assert.deepEqual((await panelLines(page, "After: runs"))[2], ["new2", "64.2 ms", "642 us"]);

  await page.getByLabel("Search locks").fill("slight");
  assert.match(await page.locator("tr.item .judged").innerText(), /^no evidence\s+too s/);
});

pageTest("no row with a verdict waits for Show all", RUNS, async (page) => {
  const expected = [...Array(15).fill("worse"), "better"].sort();
  assert.deepEqual((await page.locator(".verdict").allInnerTexts()).sort(), expected);
  await press(page, "Show all 17");
  assert.equal((await rowTitles(page)).at(-1), "slight");
});

pageTest("rows by stack show their stacks", [...RUNS, "--by", "stack"], async (page) => {
  await page.getByLabel("Search locks").fill("dput");
  assert.deepEqual(await rowTitles(page), ["dput via path_put", "dput via close_file"]);
  assert.deepEqual(await page.locator(".note code").allInnerTexts(), [
    "dput < path_put",
    "dput < close_file < [unknown] and 3 more with no name",
  ]);
  assert.ok(await page.locator("#heat").getByText("dput via path_put").isVisible());
});

pageTest("callers go by the size of their change, and show it", RUNS, async (page) => {
  await rowGroup(page, "mixed").locator(".opener").click();
  assert.deepEqual((await panelLines(page, "Callers that changed most")).slice(1), [
    ["rises", "10.2 ms", "90.2 ms", "+80.0 ms"],
    ["falls", "50.0 ms", "10.0 ms", "-40.0 ms"],
    ["creeps", "10.0 ms", "11.0 ms", "+1.00 ms"],
  ]);
});

pageTest("a confirmed +28% is red, and a slight new stack is pale", RUNS, async (page) => {
  const colour = () =>
    frame(page, "grown_00").evaluate((box) => getComputedStyle(box).backgroundColor);
  assert.equal(await rednessOf(page, "grown_00"), 100);

  const plain = await colour();
  await page.getByLabel("Highlight functions").fill("grown_00");
  assert.equal(await colour(), plain);
  await page.getByLabel("Highlight functions").fill("close_file");
  assert.equal(await colour(), plain);
  await press(page, "Next match");
  assert.ok((await rednessOf(page, "close_file")) < 10);
  assert.deepEqual((await page.locator(".flame button").allInnerTexts()).slice(1), [
    "slight",
    "dput",
    "close_file",
    "[unknown]",
  ]);
});

pageTest("a diff searches by type and verdict, and sorts by growth", RUNS, async (page) => {
  await page.getByLabel("Search locks").fill("rwsem");
  assert.deepEqual(await rowTitles(page), ["shrunk", "slight"]);
  await page.getByLabel("Search locks").fill("better");
  assert.deepEqual(await rowTitles(page), ["shrunk"]);
  await page.getByLabel("Search locks").fill("no evidence");
  assert.deepEqual(await rowTitles(page), ["slight"]);
  await page.getByLabel("Search locks").fill("");

  const change = page.locator("#changes th").getByText("change");
  const bySize = await rowTitles(page);
  assert.deepEqual(bySize.slice(0, 2), ["shrunk", "mixed"]);
  await change.click();
  const byGrowth = await rowTitles(page);
  assert.deepEqual([byGrowth[0], byGrowth.at(-1)], ["mixed", "shrunk"]);
  await change.click();
  await change.click();
  assert.deepEqual(await rowTitles(page), bySize);
  await press(page, "ratio");
  assert.deepEqual((await rowTitles(page)).slice(0, 2), ["slight", "mixed"]);
});

pageTest("the title has what differs between the sides", RUNS, async (page) => {
  assert.equal(
    await page.locator("h1").innerText(),
    "old1 … old3 (3 runs, Linux 6.1.0, --jobs=2) → new1 … new3 (3 runs, Linux 6.2.0, --jobs=8)",
  );
  assert.deepEqual(await page.locator("#after mark").allInnerTexts(), ["6.2.0", "--jobs=8"]);
});

pageTest("warnings stand apart", ["diff", testdata("x86-7.3-c/lost.data"), AFTER], async (page) => {
  const { warnings } = plockanJson("diff", testdata("x86-7.3-c/lost.data"), AFTER);
  const boxes = await page
    .locator(".warnings > .banner")
    .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON()));
  assert.ok(boxes.length > 1 && boxes.length >= warnings.length);
  assert.ok(boxes.slice(1).every((box, i) => box.top > boxes[i].bottom));
  assert.doesNotMatch(await page.locator("main").innerText(), /`/);
});

pageTest(
  "captures without lock events give a page",
  ["diff", "switches/perf.data", "more-switches/perf.data"],
  async (page) => {
    assert.equal(await page.locator("h1").innerText(), "switches → more-switches");
    assert.match(await page.locator(".empty").innerText(), /neither side has lock events/);
    assert.match(await page.locator("#activity").innerText(), /context switches.*\+99%/);
  },
);

pageTest("a diff names its filters", [...RUNS, "-L", "shrunk"], async (page) => {
  assert.match(await page.locator("header .filters").innerText(), /^Filters: \S+ shrunk/);
  assert.match(await page.title(), /filtered by/);
  assert.match(
    await page.locator(".tile").first().innerText(),
    /^Worse\s+0\s+of 1 that pass the filters/,
  );
});
