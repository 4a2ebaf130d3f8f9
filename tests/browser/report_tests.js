/** The HTML report as a reader uses it. Expected figures come from plockan's other formats. */
import assert from "node:assert/strict";
import { dragWindow, focused, frame, overflowsSideways, pageTest, panel } from "./harness.js";
import { panelLines, plockan, plockanJson, press, tabTo, tableCells } from "./harness.js";
import { testdata, type } from "./harness.js";

const FULL = ["report", testdata("x86-7.3-full/full.data")];
const LOST = ["report", testdata("x86-7.3-c/lost.data")];
const CROWD = ["report", "crowd/perf.data"];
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

pageTest("the table has the figures of the text report", FULL, async (page) => {
  await press(page, "By lock");
  await page
    .locator("#locks")
    .getByRole("button", { name: /^Show all/ })
    .click();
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
  assert.equal((await tableCells(page))[0][0], "i_rwsem");
  await page.locator("#locks tr.item td").nth(3).click();
  assert.match(
    await page.locator(".detail").innerText(),
    /Callers[^]*filename_unlinkat[^]*Holders/,
  );
  const waits = (await panelLines(page, "Waits by length")).map((cells) => Number(cells[2]));
  assert.ok(
    await panel(page, "Waits by length")
      .getByText(String(waits[0]), { exact: true })
      .first()
      .isVisible(),
  );
  assert.equal(
    waits.reduce((a, b) => a + b),
    (await counts())[0],
  );
  await page.locator(".opener").first().click();
  assert.equal(await page.locator(".detail").count(), 0);
  await page.getByLabel("Search locks").fill("no such lock");
  assert.equal(await page.locator("#locks .table-foot").innerText(), "No row matches.");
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
  await page.locator(".opener").first().click();
  const holders = await panel(page, "Holders").innerText();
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
  await tabTo(page, /^Heat map/);
  await type(page, "ArrowRight", "ArrowRight", "Shift+ArrowRight", "PageDown");
  assert.equal(await page.locator("#window strong").innerText(), "220 ms to 620 ms");
  await type(page, "Escape");
  assert.ok(await page.locator("#window").isHidden());
  await tabTo(page, /^By lock/);
  await tabTo(page, /^i_rwsem/);
  await type(page, "Enter");
  assert.equal(await page.locator(".detail").count(), 2);
  await tabTo(page, /^CPU timeline/);
  await type(page, "+", "+", "ArrowRight", "ArrowDown");
  assert.match(
    await page.locator(".lane-status").innerText(),
    /^CPU 1, 1.4 s to 2.32 s · \d+% busy/,
  );
  await type(page, "-", "-");
  assert.ok(await page.locator("#window").isHidden());
  await tabTo(page, /^all:/);
  await type(page, "ArrowDown", "ArrowRight", "Enter");
  assert.match(await focused(page), /^i_rwsem:/);
  assert.equal(await frame(page, "mmap_lock").count(), 0);
  await type(page, "Escape");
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
  assert.equal(await overflowsSideways(page), false);
  for (const section of ["#locks", "#longest"]) {
    const cells = page.locator(`${section} tr.item`).first().locator("td");
    assert.equal(await cells.filter({ visible: true }).count(), await cells.count());
  }
  const label = await page
    .locator("#locks td[data-title=p99]")
    .first()
    .evaluate((cell) => getComputedStyle(cell, "::before").content);
  assert.equal(label, '"p99"');
  await press(page, "p99");
  assert.equal(await page.locator("#locks th[aria-sort]").textContent(), "p99");
});

pageTest("names stay text", ["report", "markup/perf.data"], async (page) => {
  await page.locator("#longest tr.item").first().click();
  await press(page, "Clear");
  await page.getByText("How it was recorded").click();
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

pageTest("a capture that lost records says so", LOST, async (page) => {
  const { recordings, waits } = plockanJson("report", testdata("x86-7.3-c/lost.data"));
  const trust = await page.locator(".trust.warning").innerText();
  assert.ok(trust.includes(`${recordings[0].lost.toLocaleString("en-US")} records lost`), trust);
  assert.ok(trust.includes(`${waits.suspect} suspect waits`), trust);
});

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

pageTest("a click on one of the longest waits zooms to it and marks it", FULL, async (page) => {
  /** @type {{ worst: Record<string, string | number>[] }} */
  const { worst } = plockanJson(...FULL, "--worst", "20");
  await press(page, "Show all 20");
  const shown = await tableCells(page, "#longest");
  assert.deepEqual(
    shown.map(([, , cpu, task, , caller, behind]) => [cpu, task, caller, behind.split(" ")[0]]),
    worst.map((w) => [
      `${w.cpu}`,
      `${w.comm}/${w.tid}`,
      w.caller,
      `${w.holder_comm}/${w.holder_tid}`,
    ]),
  );
  await page.locator("#longest tr.item").first().click();
  const option = (await page.locator("#window code").innerText()).split(" ");
  const [start, stop] = option[1].split(",").map((time) => 1e9 * Number(time));
  assert.ok(start < Number(worst[0].begin_ns) && stop > Number(worst[0].end_ns));

  assert.equal(await page.locator("#cpus .marked").count(), 1);
  const mark = await page.locator(`[data-cpu="${worst[0].cpu}"] .marked`).boundingBox();
  const plot = await page.locator("#cpus .plot").boundingBox();
  assert.ok(mark && plot && mark.y > 0 && mark.y < 1000);
  const begin = start + ((mark.x - plot.x) / plot.width) * (stop - start);
  assert.ok(Math.abs(begin - Number(worst[0].begin_ns)) < 1e6);
  assert.match(
    await page.locator(".marked-wait").innerText(),
    /85.9 ms[^]*Behind[^]*Holder's stack/,
  );
});

pageTest(
  "a filter's longest waits have their holders",
  [...FULL, "-L", "i_rwsem"],
  async (page) => {
    const [first] = plockanJson(...FULL, "-L", "i_rwsem", "--worst", "1").worst;
    const [[, , , task, lock, , behind]] = await tableCells(page, "#longest");
    assert.deepEqual([task, lock], [`${first.comm}/${first.tid}`, "i_rwsem"]);
    assert.ok(behind.startsWith(`${first.holder_comm}/${first.holder_tid} `), behind);
  },
);

pageTest("each row leads to its own longest wait", FULL, async (page) => {
  const row = (await tableCells(page)).find(([name]) => name === "cgroup_mutex");
  await page.locator("#locks").getByRole("button", { name: "cgroup_mutex" }).click();
  await page.locator(".longest button").last().click();
  const facts = await page.locator(".marked-wait dd").allInnerTexts();
  assert.ok(facts[0].startsWith(`${row?.[8]}, by `), facts[0]);
  assert.equal(facts[1], "cgroup_mutex");
});

for (const name of [
  "x86-7.3-full/full.data",
  "x86-7.3-c/futex.data",
  "x86-7.3-b/nocallchain.data",
]) {
  const args = ["report", testdata(name)];
  pageTest(`locks, waiters and holders are named as in the text: ${name}`, args, async (page) => {
    const text = plockan(...args, "-E", "12");
    const names = [...text.matchAll(/^ ?\d+ {2}(\S.*?) {2,}[a-z-]+ +[\d,]+ /gm)].map((m) => m[1]);
    const shown = await page
      .locator("#locks .lock-name")
      .evaluateAll((all) => all.map((each) => each.firstChild?.textContent ?? ""));
    assert.ok(names.length >= 2);
    assert.equal(shown.length, names.length);
    names.forEach((spelling, i) => {
      // Where room is short, the text has "(2)" for "(2 locks)", and two dots for part of a name.
      const inText = spelling.replace(/\(([\d,]+)\)$/, "($1 locks)");
      const [start, end] = inText.split("..");
      if (end === undefined) assert.equal(shown[i], inText);
      else assert.ok(shown[i].startsWith(start) && shown[i].endsWith(end), inText);
    });
    for (const title of ["Waiters", "Holders"]) {
      const line = text.match(new RegExp(`^ +${title.toLowerCase()} {2}(.*)`, "m"))?.[1] ?? "";
      const parts = line.split(", ").filter((part) => !part.startsWith("+"));
      const listed = (await panelLines(page, title)).filter(([label]) => label !== "unknown");
      assert.deepEqual(
        listed.slice(0, parts.length).map(([label]) => label),
        parts.map((part) => part.replace(/ <?\d+%$/, "")),
      );
    }
  });
}

pageTest("the rest of a list opens", CROWD, async (page) => {
  assert.deepEqual((await panelLines(page, "Waiters")).map(([label]) => label).slice(7), [
    "task-07",
    "38 more",
  ]);
  await panel(page, "Waiters").getByRole("button", { name: "38 more" }).click();
  const all = await panelLines(page, "Waiters");
  assert.equal(all.length, 46);
  assert.deepEqual(all[45].slice(0, 2), ["task-45", "5.00 us"]);
  assert.match(await focused(page), /^task-08/);
});

pageTest("the search covers every task and every stack, and says where", CROWD, async (page) => {
  for (const word of ["task-45", "caller_44", "outer_43"]) {
    await page.getByLabel("Search locks").fill(word);
    assert.deepEqual(
      (await tableCells(page)).map(([name]) => name),
      ["busy_mutex"],
    );
    assert.equal(await page.locator(".found").innerText(), `Found in: ${word}`);
    assert.equal(await page.locator("#locks .table-foot").innerText(), "");
  }
});

pageTest(
  "a search says when the page lacks some names",
  ["report", "throng/perf.data"],
  async (page) => {
    await page.getByLabel("Search locks").fill("no_such_function");
    assert.match(await page.locator("#locks .table-foot").innerText(), /the search may miss some/);
    await page.getByLabel("Search locks").fill("");
    await panel(page, "Callers").getByRole("button", { name: "1,092 more" }).click();
    assert.equal((await panelLines(page, "Callers")).at(-1)?.[0], "100 more, not in this page");
  },
);

pageTest(
  "the share of a match follows the zoom, and any match can be reached",
  CROWD,
  async (page) => {
    const status = page.locator(".flame-status");
    await page.getByLabel("Highlight functions").fill("caller_00");
    assert.equal(await status.innerText(), "Stacks that match: 100 ms, 49.7%.");
    await frame(page, "busy_mutex").click();
    assert.equal(await status.innerText(), "Stacks that match under busy_mutex: 100 ms, 98.8%.");

    await page.getByLabel("Highlight functions").fill("outer_4");
    assert.equal(await page.locator(".flame .match").count(), 0);
    assert.match(await status.innerText(), /Too narrow to draw, or out of view: 6 matches/);
    await press(page, "Next match");
    assert.equal(await page.locator(".flame .match").innerText(), "outer_40");
    await page.getByLabel("Highlight functions").press("Enter");
    assert.equal(await page.locator(".flame .match").innerText(), "outer_41");
    assert.match(await status.innerText(), /^Match 2 of 6: 9.00 us/);
  },
);

pageTest(
  "blind spots are drawn on the CPU that has them",
  ["report", "lossy/perf.data"],
  async (page) => {
    /**
     * @param {string} selector
     * @param {number} share of its width
     */
    async function tooltipAt(selector, share) {
      const box = await page.locator(selector).boundingBox();
      assert.ok(box);
      await page.locator(selector).hover({ position: { x: share * box.width, y: 5 } });
      return page.locator(".tooltip").innerText();
    }
    const [plot, spot] = await Promise.all(
      ["#heat .plot", "#heat .plot .blind"].map((each) => page.locator(each).boundingBox()),
    );
    assert.ok(plot && spot);
    assert.ok(Math.abs((spot.x - plot.x) / plot.width - 0.3) < 0.01);
    assert.ok(Math.abs(spot.width / plot.width - 0.39) < 0.01);
    assert.equal(spot.height, plot.height);
    assert.equal(await page.locator('[data-cpu="1"] .blind').count(), 1);
    assert.equal(await page.locator('[data-cpu="0"] .blind').count(), 0);
    for (const selector of ["#heat .plot", '[data-cpu="1"]']) {
      assert.match(await tooltipAt(selector, 0.5), /ms\nblind spot: waits may be missing$/);
      assert.match(await tooltipAt(selector, 0.85), /no waits$/);
    }
    assert.match(await tooltipAt('[data-cpu="0"]', 0.5), /no waits$/);
    await dragWindow(page, 0.4, 0.6);
    assert.match(await page.locator("#window").innerText(), /blind spot/);
  },
);

pageTest("times are rounded", ["report", "lossy/perf.data"], async (page) => {
  await dragWindow(page, 0.905, 1.05);
  assert.equal(await page.locator("#window strong").innerText(), "90 ms to 99.15 ms");
});

pageTest("the CPUs zoom without lock events", ["report", "switches/perf.data"], async (page) => {
  const window = page.locator("#window strong");
  assert.equal(await page.locator("#heat").count(), 0);
  await dragWindow(page, 0.2, 0.6, "#cpus");
  assert.equal(await window.innerText(), "200 ms to 605 ms");
  await dragWindow(page, 0.5, 1.05, "#cpus");
  assert.equal(await window.innerText(), "400 ms to 605 ms");
  assert.equal(await page.locator("#cpus .axis span").first().innerText(), "400 ms");
  await press(page, "Zoom in");
  assert.equal(await window.innerText(), "450 ms to 555 ms");
  await press(page, "Zoom out");
  assert.equal(await window.innerText(), "400 ms to 610 ms");
  assert.doesNotMatch(await page.locator("#window").innerText(), /waits/);
});

for (const args of [LOST, ["report", "switches/perf.data"]]) {
  pageTest(
    `commands are code, without backticks: ${args[1].split("/").at(-1)}`,
    args,
    async (page) => {
      assert.doesNotMatch(await page.locator("main").innerText(), /`/);
      assert.match(
        await page.locator(":is(.warnings, .empty) code").first().innerText(),
        /^plockan /,
      );
    },
  );
}

pageTest("Clear gives the focus back to the chart", FULL, async (page) => {
  await dragWindow(page, 0.2, 0.4);
  await press(page, "Clear");
  assert.match(await focused(page), /^Heat map/);
  await dragWindow(page, 0.2, 0.4, "#cpus");
  await press(page, "Clear");
  assert.match(await focused(page), /^CPU timeline/);
});

pageTest("a reload keeps the window, the mark, the rows and the theme", FULL, async (page) => {
  const state = async () => ({
    window: await page.locator("#window").innerText(),
    mark: await page.locator(".marked-wait").innerText(),
    rows: await tableCells(page),
    theme: await page.locator("html").getAttribute("data-theme"),
  });
  await press(page, "Dark theme");
  await press(page, "By lock");
  await page.locator("#longest tr.item").nth(2).click();
  const before = await state();
  await page.reload();
  assert.deepEqual(await state(), { ...before, theme: "dark" });

  await page.evaluate(() => (location.hash = "window=9-9999&wait=x&by=7&theme=%"));
  await page.reload();
  assert.ok(await page.locator("#window").isHidden());
  assert.equal((await tableCells(page))[0][0], "mmap_lock (2 locks)");
});

pageTest("it shows what the holder did", ["report", "sampled/perf.data"], async (page) => {
  const lines = await panelLines(page, "What holders did");
  const times = new Map(lines.map(([label, time]) => [label, time]));
  assert.deepEqual([...times.keys()].sort(), ["asleep in wait_for_disk", "copy_pages"]);
  assert.equal(times.get("asleep in wait_for_disk"), "30.0 ms");
  await press(page, "During holds");
  assert.match((await frame(page, "wait_for_disk").getAttribute("aria-label")) ?? "", /30.0 ms/);
  await page.locator("#longest tr.item").click();
  assert.match(
    await page.locator(".marked-wait").innerText(),
    /writer\/102 in update_table for 50.0 ms[^]*asleep in wait_for_disk \d+%, copy_pages/,
  );
});

pageTest("the findings and the impact are the text's", FULL, async (page) => {
  /** @type {{ findings: { text: string }[] }} */
  const { findings } = plockanJson(...FULL);
  const impact = plockan(...FULL).match(/^Impact +(.*)/m)?.[1];
  const shown = await page.locator(".conclusions li").allInnerTexts();
  assert.ok(findings.length > 0);
  assert.deepEqual(
    shown.map((each) => each.split("\n")[0]),
    findings.map(({ text }) => text),
  );
  assert.equal(await page.locator(".impact").innerText(), `Impact: ${impact}.`);
  assert.equal(await page.locator(".filters").count(), 0);
});

pageTest("a report names its filters", [...FULL, "--comm", "mm-alpha"], async (page) => {
  assert.match(await page.locator("header .filters").innerText(), /^Filters: --comm mm-alpha/);
  assert.match(await page.title(), /filtered by --comm mm-alpha/);
  assert.doesNotMatch(await page.locator(".tiles").innerText(), /all tasks/);
});

pageTest("a window counts inner spinlocks as --time does", LOST, async (page) => {
  const option = await dragWindow(page, 0.1, 0.9);
  assert.deepEqual(
    (await tableCells(page)).map((cells) => cells.slice(2, 6)),
    textFigures([...LOST, ...option, "--by", "class"], "count,total,share,mean"),
  );
});
