/** The table of a diff, and what its rows open to. */
/** @import { Diff, DiffRow, RowSide } from "./types.js" */
/** @import { Column } from "./table.js" */
import { histogramChart, powersOf, shareBar } from "./bars.js";
import { el, section } from "./dom.js";
import { divisionPanel, panel } from "./row_detail.js";
import { DataTable } from "./table.js";
import { asCount, asDifference, asDuration, asMeanCount, asMeanDuration } from "./units.js";
import { counted, shareOf } from "./units.js";

export const SIDE_NAMES = ["Before", "After"];

/** @type {Record<string, string>} */
const DOUBTS = {
  "small-change": "the change is too small a part of this row",
  "small-share": "the change is too small a part of all the waiting",
  "small-time": "the change is too short a time",
  undecided: "the change is large, but these runs cannot decide it",
  noise: "the change is within the noise",
  "one-sided": "its host was recorded on one side only",
  "blind-spot": "what one side could not see may explain the change",
};

/** @param {DiffRow} row */
function differenceOf({ sides: [before, after] }) {
  return after.wait - before.wait;
}

/**
 * A column with both sides of a figure. It sorts by the figure after.
 * @param {string} title
 * @param {(side: RowSide) => number | undefined} figureOf
 * @param {(value: number) => string} format
 * @returns {Column<DiffRow>}
 */
function pairColumn(title, figureOf, format) {
  /** @param {RowSide} side */
  const text = (side) => {
    const figure = figureOf(side);
    return figure === undefined ? "-" : format(figure);
  };
  return {
    title,
    kind: "minor",
    hint: "Before and after; sorts by after",
    value: ({ sides }) => figureOf(sides[1]) ?? 0,
    show: ({ sides }) => el("span", {}, el("span", "dim", `${text(sides[0])} → `), text(sides[1])),
  };
}

/**
 * @param {Diff} diff
 * @returns {Column<DiffRow>[]}
 */
function diffColumns(diff) {
  /**
   * @param {number} side
   * @returns {Column<DiffRow>}
   */
  const waitColumn = (side) => ({
    title: SIDE_NAMES[side].toLowerCase(),
    kind: "minor",
    hint: `Time waited, ${diff.basis}`,
    value: (row) => row.sides[side].wait,
    show: (row) => asMeanDuration(row.sides[side].wait),
  });
  return [
    {
      title: "row",
      kind: "name",
      value: (row) => row.title.toLowerCase(),
      show: (row) => row.title,
    },
    {
      title: "verdict",
      value: (row) => ["no-evidence", "better", "undecided", "worse"].indexOf(row.verdict),
      show: (row) => el("span", `verdict ${row.verdict}`, row.verdict.replace("-", " ")),
    },
    waitColumn(0),
    waitColumn(1),
    {
      title: "change",
      hint: "Sorts by size, whichever the direction",
      value: (row) => Math.abs(differenceOf(row)),
      show: (row) =>
        el("span", {}, asDifference(differenceOf(row)), el("span", "ratio", row.change)),
    },
    pairColumn("count", (side) => side.waits, asMeanCount),
    pairColumn("p99", (side) => side.all?.p99, asDuration),
    pairColumn("max", (side) => side.all?.max, asDuration),
  ];
}

/**
 * @param {DiffRow} row
 * @param {string} basis
 */
function callerChanges({ callers, moreCallers }, basis) {
  const most = Math.max(...callers.map(([, before, after]) => Math.abs(after - before)));
  const lines = callers.map(([caller, before, after]) =>
    el(
      "li",
      caller === null ? "dim" : "",
      shareBar(shareOf(Math.abs(after - before), most), caller ?? "unknown"),
      el("span", "amount dim", asMeanDuration(before)),
      el("span", "amount", asMeanDuration(after)),
    ),
  );
  const more =
    moreCallers > 0 && el("li", "dim", el("span", "share-bar", `${asCount(moreCallers)} more`));
  const element = panel(
    `Callers that changed most: before and after, ${basis}`,
    el("ul", "parts changes", ...lines, more),
  );
  element.classList.add("wide");
  return element;
}

/**
 * @param {RowSide} side
 * @param {string} name
 * @param {number[]} powers of both sides, so that their histograms line up
 */
function sideDetail({ all }, name, powers) {
  if (!all) return panel(name, el("p", "hint", "No waits."));
  return el(
    "div",
    "panels",
    panel(
      `${name}: ${counted(all.count, "wait")}, ${asDuration(all.total)} in all`,
      histogramChart(all, powers),
    ),
    divisionPanel(all, "holders", `${name}: holders`, "The recordings do not show who held it."),
    divisionPanel(all, "waiters", `${name}: waiters`),
  );
}

/**
 * @param {DiffRow} row
 * @param {string} basis
 */
function diffDetail(row, basis) {
  const powers = powersOf(row.sides.flatMap(({ all }) => all ?? []));
  const reason = row.doubt ? `No evidence: ${DOUBTS[row.doubt] ?? row.doubt}. ` : "";
  const test =
    row.p === null ? "" : `p = ${row.p.toPrecision(2)}, corrected for the number of rows.`;
  return el(
    "div",
    {},
    el("p", "hint", reason + test),
    row.remarks !== "" && el("p", {}, row.remarks),
    row.callers.length > 0 && callerChanges(row, basis),
    ...row.sides.map((side, index) => sideDetail(side, SIDE_NAMES[index], powers)),
  );
}

/** @param {DiffRow} row */
function diffRowText({ title, verdict, callers, sides }) {
  const tasks = sides.flatMap(({ all }) =>
    all ? [...all.waiters.parts, ...all.holders.parts] : [],
  );
  return [title, verdict, ...[...callers, ...tasks].map(([label]) => label)].join(" ");
}

/** @param {Diff} diff */
export function diffTable(diff) {
  const table = new DataTable(diffColumns(diff), "change", diffRowText, (row) =>
    diffDetail(row, diff.basis),
  );
  const some =
    diff.rows.length < diff.count ? ` These are the ${diff.rows.length} largest changes.` : "";
  const caption = el("p", "hint", `Time waited and counts are ${diff.basis}.${some}`);
  table.setItems(diff.rows);
  return {
    element: section("changes", "Changes", [table.search], caption, table.element),
    reveal: (/** @type {DiffRow} */ row) => table.reveal(row),
  };
}
