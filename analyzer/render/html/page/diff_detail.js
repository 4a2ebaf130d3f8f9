/** What a row of a diff opens to. */
/** @import { Diff, DiffRow, RowSide } from "./types.js" */
import { histogramChart, openingList, powersOf, shareBar } from "./bars.js";
import { SIDE_NAMES, runNames } from "./diff_names.js";
import { el } from "./dom.js";
import { divisionPanel, holdersPanel, panel } from "./row_detail.js";
import { asDifference, asDuration, asMeanDuration, counted, shareOf } from "./units.js";

/**
 * A line of small headings over a list's columns.
 * @param {...string} titles
 */
function listHeadings(...titles) {
  return el("li", "hint", el("span"), ...titles.map((title) => el("span", "amount", title)));
}

/**
 * @param {DiffRow} row
 * @param {string} basis
 */
function callerChanges({ callers, moreCallers }, basis) {
  const most = Math.max(...callers.map(([, before, after]) => Math.abs(after - before)));
  const list = openingList(
    "changes",
    callers,
    ([caller, before, after]) =>
      el(
        "li",
        after > before ? "rose" : "fell",
        shareBar(shareOf(Math.abs(after - before), most), caller ?? "unknown"),
        el("span", "amount dim", asMeanDuration(before)),
        el("span", "amount dim", asMeanDuration(after)),
        el("span", "amount", asDifference(after - before)),
      ),
    (label) => el("li", "dim", shareBar(0, label)),
    moreCallers,
  );
  list.prepend(listHeadings("before", "after", "change"));
  const element = panel(`Callers that changed most, ${basis}`, list);
  element.classList.add("wide");
  return element;
}

/**
 * @param {RowSide} side
 * @param {string} title
 * @param {string[]} names of its recordings
 * @param {number} most that a run of either side waited
 */
function runsPanel({ runs }, title, names, most) {
  const lines = runs.map(([recording, wait, max]) =>
    el(
      "li",
      {},
      shareBar(shareOf(wait, most), names[recording] ?? `run ${recording + 1}`),
      el("span", "amount", asMeanDuration(wait)),
      el("span", "amount dim", max ? asDuration(max) : "-"),
    ),
  );
  return panel(title, el("ul", "parts runs-list", listHeadings("waited", "longest"), ...lines));
}

/** @param {Diff} diff */
export function hasSeveralRuns({ sides }) {
  return sides.some(({ source }) => source.recordingCount > 1);
}

/** @param {DiffRow} row */
export function heaviestRun({ sides }) {
  return Math.max(0, ...sides.flatMap(({ runs }) => runs.map(([, wait]) => wait)));
}

/**
 * @param {Diff} diff
 * @param {DiffRow} row
 * @param {number} side
 */
function sideDetail(diff, row, side) {
  const [{ all }, name] = [row.sides[side], SIDE_NAMES[side]];
  if (!all) return panel(name, el("p", "hint", "No waits."));
  // The powers are of both sides, so that their histograms line up.
  const powers = powersOf(row.sides.flatMap((each) => each.all ?? []));
  return el(
    "div",
    {},
    hasSeveralRuns(diff) &&
      runsPanel(row.sides[side], `${name}: runs`, runNames(diff)[side], heaviestRun(row)),
    panel(
      `${name}: ${counted(all.count, "wait")}, ${asDuration(all.total)} in all`,
      histogramChart(all, powers),
    ),
    divisionPanel(all.waiters, `${name}: waiters`),
    holdersPanel(all, `${name}: holders`),
  );
}

/**
 * @param {Diff} diff
 * @param {DiffRow} row
 */
export function diffDetail(diff, row) {
  return el(
    "div",
    {},
    row.p !== null &&
      el("p", "hint", `p = ${row.p.toPrecision(2)}, corrected for the number of rows.`),
    !row.stack && callerChanges(row, diff.basis),
    el("div", "panels both", ...SIDE_NAMES.map((_, side) => sideDetail(diff, row, side))),
  );
}
