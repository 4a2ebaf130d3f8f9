/** The HTML report as a reader uses it. Expected figures come from plockan's other formats. */
/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import {
  closeBrowserAtEnd,
  dragWindow,
  focused,
  pageTest,
  plockan,
  plockanJson,
} from "./harness.js";
import { press, tableCells, testdata } from "./harness.js";

const FULL = ["report", testdata("x86-7.3-full/full.data")];
const BEFORE = testdata("x86-7.3-d/sysfs-before.data");
const AFTER = testdata("x86-7.3-d/sysfs-after.data");

/**
 * The figures in each row of a text table, as they are spelt there.
 * @param {string[]} args
 * @param {string} fields
 */
function textFigures(args, fields) {
  const lines = plockan(...args, "-F", fields).split("\n");
  const figure = /(?<= |^)(?:[\d.]+ [mun]?s|<?[\d.]+%|[\d,]+)(?= |$)/g;
  const table = lines.slice(lines.indexOf("") + 2).filter(Boolean);
  return table.map((line) => (line.match(figure) ?? []).slice(0, fields.split(",").length));
}

/**
 * @param {Page} page
 * @param {string} name
 */
function frame(page, name) {
  return page.locator(`.flame [aria-label^="${name}:"]`).first();
}

/** @param {Page} page */
function overflowsSideways(page) {
  return page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
}

pageTest("the table has the figures of the text report", FULL, async (page) => {
  await press(page, "By lock");
  await page.getByRole("button", { name: /^Show all/ }).click();
  const shown = (await tableCells(page)).map((cells) => cells.slice(2));
  assert.equal(shown.length, 19);
  assert.deepEqual(
    shown,
    textFigures([...FULL, "--by", "lock"], "count,total,share,mean,p50,p99,max"),
  );
  assert.equal(await page.locator(".tile .figure").nth(1).innerText(), "958");
  assert.match(await page.locator(".trust").innerText(), /^Nothing lost/);
});

pageTest("the table sorts, searches and opens", FULL, async (page) => {
  const counts = async () => (await tableCells(page)).map((cells) => Number(cells[2]));
  await page.getByRole("button", { name: "count" }).click();
  const falling = await counts();
  assert.deepEqual(
    falling,
    [...falling].sort((a, b) => b - a),
  );
  await page.getByRole("button", { name: "count" }).click();
  assert.equal((await counts())[0], 1);
  assert.equal(await page.locator("th[aria-sort=ascending]").textContent(), "count");

  await page.getByLabel("Search locks").fill("FILENAME_UNLINKAT rwsem");
  assert.deepEqual(
    (await tableCells(page)).map(([name]) => name),
    ["i_rwsem"],
  );
  await page.locator("tr.item td").nth(3).click();
  assert.match(
    await page.locator(".detail").innerText(),
    /Callers[^]*filename_unlinkat[^]*Holders/,
  );
  const bars = await page
    .locator(".histogram li")
    .evaluateAll((all) => all.map((li) => li.ariaLabel));
  const waits = bars.map((label) => Number(label?.match(/(\d+) wait/)?.[1]));
  assert.equal(
    waits.reduce((a, b) => a + b),
    (await counts())[0],
  );
  await page.locator(".opener").click();
  assert.equal(await page.locator(".detail").count(), 0);
  await page.getByLabel("Search locks").fill("no such lock");
  assert.equal(await page.locator(".table-foot").innerText(), "No row matches.");
});

pageTest("a dragged window has the figures of its --time option", FULL, async (page) => {
  const whole = await tableCells(page);
  const option = await dragWindow(page, 0.7, 0.55);
  const expected = textFigures([...FULL, ...option, "--by", "class"], "count,total,share,mean");
  const shown = await tableCells(page);
  assert.deepEqual(
    shown.map((cells) => cells.slice(2, 6)),
    expected,
  );
  assert.notEqual(shown[0][2], whole[0][2]);
  assert.deepEqual(shown[0].slice(6), ["-", "-", "-"]);
  assert.equal(
    await frame(page, "mmap_lock").getAttribute("aria-label"),
    `mmap_lock: ${expected[0][1]}, ${expected[0][2]}`,
  );
  assert.notEqual(await page.locator("#cpus .axis span").first().innerText(), "0");
  await press(page, "Clear");
  assert.deepEqual(await tableCells(page), whole);
});

pageTest(
  "a window keeps each class's width, though not every stack",
  ["report", "many/perf.data"],
  async (page) => {
    await dragWindow(page, 0.6, 0.8);
    const rows = await tableCells(page);
    assert.equal(rows.length, 2);
    for (const [name, , , total, share] of rows) {
      assert.equal(
        await frame(page, name).getAttribute("aria-label"),
        `${name}: ${total}, ${share}`,
      );
    }
    assert.ok(await frame(page, "[smaller stacks]").isVisible());
    assert.match(await page.locator("#notes").innerText(), /1,500 heaviest of 2,000 stacks/);
  },
);

pageTest("holders are in a row's details, and in the flame graph", FULL, async (page) => {
  /** @type {{ rows: { holder_tid: number | null, holder_comm: string, holder_caller: string }[] }} */
  const { rows } = plockanJson(...FULL, "-L", "i_rwsem", "--by", "holder");
  const top = rows.find((row) => row.holder_tid !== null);
  assert.ok(top);
  await page.locator("#locks").getByRole("button", { name: "i_rwsem", exact: true }).click();
  const holders = await page.locator(".panel", { hasText: "Holders" }).innerText();
  assert.ok(holders.includes(`${top.holder_comm} in ${top.holder_caller}`), holders);
  await press(page, "Show its class in the flame graph");
  assert.match(await focused(page), /^i_rwsem:/);
  assert.equal(await frame(page, "up_write").count(), 0);
  await press(page, "Holders");
  assert.ok(await frame(page, "up_write").isVisible());
});

pageTest("the flame graph zooms, turns over and highlights", FULL, async (page) => {
  const widthOf = async (/** @type {string} */ name) =>
    (await frame(page, name).boundingBox())?.width ?? 0;
  const { rows } = plockanJson(...FULL, "--by", "class");
  const full = await widthOf("all");
  assert.ok(Math.abs((await widthOf("i_rwsem")) / full - rows[1].share) < 0.002);
  await frame(page, "i_rwsem").click();
  assert.equal(await widthOf("i_rwsem"), full);
  assert.equal(await frame(page, "mmap_lock").count(), 0);

  const thirdBox = page.locator(".flame button").nth(2);
  assert.match(await thirdBox.innerText(), /^rwsem_down_write_slowpath/);
  await press(page, "Outermost first");
  assert.equal(await thirdBox.innerText(), "[lockload]");
  await frame(page, "all").click();
  await page.getByLabel("Highlight functions").fill("i_rwsem");
  assert.equal(await page.locator(".flame .match").count(), 1);
  assert.ok(
    (await page.locator(".flame-status").innerText()).includes(
      `${(100 * rows[1].share).toFixed(1)}%`,
    ),
  );
});

pageTest("the keyboard alone works every chart", FULL, async (page) => {
  /** @param {RegExp} label */
  async function tabTo(label) {
    for (let presses = 0; !label.test(await focused(page)); presses++) {
      assert.ok(presses < 60, `Tab does not reach ${label}`);
      await page.keyboard.press("Tab");
    }
  }
  /** @param {...string} keys */
  async function type(...keys) {
    for (const key of keys) await page.keyboard.press(key);
  }

  await tabTo(/^Heat map/);
  await type("ArrowRight", "ArrowRight", "Shift+ArrowRight", "PageDown");
  assert.equal(await page.locator("#window strong").innerText(), "220 ms to 620 ms");
  await type("Escape");
  assert.ok(await page.locator("#window").isHidden());
  await tabTo(/^mmap_lock/);
  await type("Enter");
  assert.equal(await page.locator(".detail").count(), 1);
  await tabTo(/^all:/);
  await type("ArrowDown", "ArrowRight", "Enter");
  assert.match(await focused(page), /^i_rwsem:/);
  assert.equal(await frame(page, "mmap_lock").count(), 0);
  await type("Escape");
  assert.equal(await frame(page, "mmap_lock").count(), 1);
});

pageTest("it has both themes, and fits a phone", FULL, async (page) => {
  const look = () =>
    page.evaluate(() => ({
      background: getComputedStyle(document.body).backgroundColor,
      heat: document.querySelectorAll("canvas")[2].toDataURL(),
    }));
  const light = await look();
  await page.emulateMedia({ colorScheme: "dark" });
  await page.getByRole("button", { name: "Light theme" }).waitFor();
  const dark = await look();
  assert.notEqual(dark.background, light.background);
  assert.notEqual(dark.heat, light.heat);
  await press(page, "Light theme");
  assert.deepEqual(await look(), light);

  await page.setViewportSize({ width: 360, height: 700 });
  await page.locator(".opener").first().click();
  assert.equal(await overflowsSideways(page), false);
});

pageTest("names stay text", ["report", "markup/perf.data"], async (page) => {
  await page.locator(".opener").first().click();
  await page.locator("#cpus canvas").first().hover();
  const text = await page.locator("main").innerText();
  for (const name of [
    "<script>",
    "</script><h1>host",
    '"@DATA@" /* @SCRIPT@ */',
    "<!--<script> <img src=x onerror=alert(1)>",
    "<svg/onload=alert(1)>",
    "\\xff\\x1b[m\\xe2\\x80\\xa8&lt;",
    "__proto__",
  ]) {
    assert.ok(text.includes(name), name);
  }
  assert.match(await page.locator(".tooltip").innerText(), /<script>\/100 ran longest/);
  assert.equal(await page.locator("script").count(), 2);
  assert.equal(await page.locator("h1, img, svg").count(), 1);
});

pageTest("times beyond 2^53 ns keep every digit", ["report", "late/perf.data"], async (page) => {
  const shown = (await tableCells(page)).map((cells) => cells.slice(2, 4));
  assert.deepEqual(shown, textFigures(["report", "late/perf.data", "--by", "lock"], "count,total"));
  assert.deepEqual(await dragWindow(page, 0.5025, 1.05), [
    "--time",
    "1800000000.123556789,1800000000.123656788",
  ]);
  assert.match(await page.locator("#notes").innerText(), /no call stacks/);
});

pageTest(
  "a capture that lost records says so",
  ["report", testdata("x86-7.3-c/lost.data")],
  async (page) => {
    const { recordings, waits } = plockanJson("report", testdata("x86-7.3-c/lost.data"));
    const trust = await page.locator(".trust.warning").innerText();
    assert.ok(trust.includes(`${recordings[0].lost.toLocaleString("en-US")} records lost`), trust);
    assert.ok(trust.includes(`${waits.suspect} suspect waits`), trust);
  },
);

pageTest("no contention is a result", ["report", "calm/perf.data"], async (page) => {
  assert.match(await page.locator(".empty").innerText(), /^No contention/);
  assert.equal(await page.locator("table, .flame").count(), 0);
});

pageTest(
  "merged recordings have no charts against time",
  ["report", BEFORE, AFTER],
  async (page) => {
    assert.equal(await page.locator("h1").innerText(), "2 recordings");
    assert.equal(await page.locator(".tile .figure").nth(1).innerText(), "1,978");
    assert.equal(await page.locator("#heat, #cpus").count(), 0);
    assert.ok(await frame(page, "d_lock").isVisible());
  },
);

pageTest(
  "a diff has the verdicts, and colours its stacks",
  ["diff", BEFORE, AFTER],
  async (page) => {
    /** @type {{ rows: { class: string, verdict: string }[] }} */
    const { rows } = plockanJson("diff", BEFORE, AFTER);
    const expected = rows.slice(0, 12).map((row) => [row.class, row.verdict.replace("-", " ")]);
    assert.deepEqual(
      (await tableCells(page)).map((cells) => cells.slice(0, 2)),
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
    await page.setViewportSize({ width: 360, height: 700 });
    assert.equal(await overflowsSideways(page), false);
  },
);

pageTest(
  "a diff from no contention is all new",
  ["diff", "calm/perf.data", "markup/perf.data"],
  async (page) => {
    await page.locator(".opener").first().click();
    assert.match((await tableCells(page))[0][4], /new$/);
    assert.ok((await page.locator(".detail").innerText()).includes("<script>"));
    assert.match((await frame(page, "all").getAttribute("style")) ?? "", /--flame-worse\) 100%/);
  },
);

closeBrowserAtEnd();
