/** Runs plockan, and opens the pages that it writes. */
/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const QUIET_BROWSER = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: QUIET_BROWSER,
});
let pagesMade = 0;
let pageUrl = "";

// The tests take turns in one tab, as starting another takes longer than most of them do.
const tab = await browser.newPage({ offline: true });
/** @type {string[]} */
const complaints = [];
tab.on("console", (message) => complaints.push(message.text()));
tab.on("pageerror", (error) => complaints.push(error.message));
tab.on("dialog", (dialog) => complaints.push(`dialog: ${dialog.message()}`));
tab.on("request", (request) => request.url() === pageUrl || complaints.push(request.url()));

/** @param {string} name */
export function testdata(name) {
  const path = `${process.env.PLOCKAN_SOURCE}/testdata/${name}`;
  return existsSync(path) ? path : `${path}.zst`;
}

/** @param {...string} args */
export function plockan(...args) {
  return execFileSync(process.env.PLOCKAN ?? "plockan", [...args, "-q"], { encoding: "utf8" });
}

/** @param {...string} args */
export function plockanJson(...args) {
  return JSON.parse(plockan(...args, "--format", "json"));
}

/**
 * A test of the page that plockan writes with these arguments. It also fails if the page logs
 * anything, as it does for an exception or a breach of its policy, or loads anything but itself.
 * @param {string} name
 * @param {string[]} args
 * @param {(page: Page) => Promise<void>} body
 */
export function pageTest(name, args, body) {
  test(name, async () => {
    const path = resolve(`page-${++pagesMade}.html`);
    plockan(...args, "--format", "html", "--output", path);
    pageUrl = pathToFileURL(path).href;
    complaints.length = 0;
    await tab.setViewportSize({ width: 1300, height: 1000 });
    await tab.emulateMedia({ colorScheme: "light" });
    await tab.goto(pageUrl);
    assert.deepEqual(complaints, []);
    await body(tab);
    assert.deepEqual(complaints, []);
  });
}

/** Call it after the last test is declared. */
export function closeBrowserAtEnd() {
  after(() => browser.close());
}

/**
 * The text of each cell of each row that is shown.
 * @param {Page} page
 * @param {string} [section]
 */
export function tableCells(page, section = ":is(#locks, #changes)") {
  return page
    .locator(`${section} tr.item`)
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((td) => td.textContent ?? "")));
}

/**
 * The same for the lines of the first list with this title, in a row's details.
 * @param {Page} page
 * @param {string} title
 */
export function panelLines(page, title) {
  return panel(page, title)
    .locator("li")
    .evaluateAll((all) => all.map((li) => [...li.children].map((each) => each.textContent ?? "")));
}

/**
 * @param {Page} page
 * @param {string} title its start
 */
export function panel(page, title) {
  return page.locator(".panel", { hasText: new RegExp(`^${title}`) }).first();
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function frame(page, name) {
  return page.locator(`.flame [aria-label^="${name}:"]`).first();
}

/** @param {Page} page */
export function overflowsSideways(page) {
  return page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll(".scroller")].some(
      (each) => each.scrollWidth > each.clientWidth,
    ),
  );
}

/**
 * @param {Page} page
 * @param {...string} keys
 */
export async function type(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/**
 * @param {Page} page
 * @param {RegExp} label
 */
export async function tabTo(page, label) {
  for (let presses = 0; !label.test(await focused(page)); presses++) {
    assert.ok(presses < 90, `Tab does not reach ${label}`);
    await page.keyboard.press("Tab");
  }
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).first().click();
}

/**
 * Drags across a chart, between two shares of its width.
 * @param {Page} page
 * @param {number} from
 * @param {number} to
 * @param {string} [section]
 * @returns {Promise<string[]>} the option that the page then offers
 */
export async function dragWindow(page, from, to, section = "#heat") {
  const plot = page.locator(`${section} .plot`);
  await plot.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const box = await plot.boundingBox();
  assert.ok(box);
  await page.mouse.move(box.x + from * box.width, box.y + 10);
  await page.mouse.down();
  await page.mouse.move(box.x + to * box.width, box.y + 10);
  await page.mouse.up();
  return (await page.locator("#window code").innerText()).split(" ");
}

/**
 * The label of the element that has the focus.
 * @param {Page} page
 */
export function focused(page) {
  return page.evaluate(() => {
    const element = document.activeElement === document.body ? null : document.activeElement;
    return element?.ariaLabel ?? element?.textContent ?? "";
  });
}
