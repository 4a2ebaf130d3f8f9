/** The table of a diff. */
/** @import { Diff, DiffRow, RowSide } from "./types.js" */
/** @import { Column } from "./table.js" */
import { diffDetail, hasSeveralRuns, heaviestRun } from "./diff_detail.js";
import { SIDE_NAMES, rowTitles } from "./diff_names.js";
import { cssPercent, el, factList, section } from "./dom.js";
import { labelsOf } from "./row_detail.js";
import { DataTable } from "./table.js";
import { asCount, asDifference, asDuration, asMeanCount, asMeanDuration } from "./units.js";
import { shareOf } from "./units.js";

const VERDICT_ORDER = ["no-evidence", "better", "undecided", "worse"];

/** @type {Record<string, string>} */
const DOUBTS = {
  "small-change": "too small a part of this row",
  "small-share": "too small a part of all waiting",
  "small-time": "too short a time",
  undecided: "large, but needs more runs",
  noise: "within the noise",
  "one-sided": "its host is on one side only",
  "blind-spot": "blind spots may explain it",
};

/** @param {DiffRow} row */
function differenceOf({ sides: [before, after] }) {
  return after.wait - before.wait;
}

/** @param {DiffRow} row */
function verdictWords({ verdict }) {
  return verdict.replace("-", " ");
}

/** @param {DiffRow} row */
function verdictCell(row) {
  const reason = row.doubt && el("span", "reason", DOUBTS[row.doubt] ?? row.doubt);
  return el("span", {}, el("span", `verdict ${row.verdict}`, verdictWords(row)), reason);
}

/**
 * A dot for each run, on a line for each side. The lines start at 0.
 * @param {DiffRow} row
 */
function runDots(row) {
  const most = heaviestRun(row);
  const lines = row.sides.map(({ runs }, side) => {
    const dots = runs.map(([, wait]) => {
      const dot = el("span", { title: `${SIDE_NAMES[side]}: ${asMeanDuration(wait)}` });
      dot.style.left = cssPercent(shareOf(wait, most));
      return dot;
    });
    return el("span", SIDE_NAMES[side].toLowerCase(), ...dots);
  });
  return el("span", { class: "run-dots", role: "img", "aria-label": row.runs }, ...lines);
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
    return figure === undefined ? "none" : format(figure);
  };
  return {
    title,
    kind: "pair",
    hint: "Before and after; sorts by after",
    value: ({ sides }) => figureOf(sides[1]) ?? 0,
    show: ({ sides }) => el("span", {}, el("span", "dim", `${text(sides[0])} → `), text(sides[1])),
  };
}

/**
 * @param {Diff} diff
 * @param {Map<DiffRow, string>} titles
 * @returns {Column<DiffRow>[]}
 */
function diffColumns(diff, titles) {
  /** @type {Column<DiffRow>} */
  const runs = { title: "runs", value: heaviestRun, show: runDots };
  return [
    {
      title: "row",
      kind: "name",
      value: (row) => row.title.toLowerCase(),
      show: (row) =>
        el("span", {}, titles.get(row) ?? "", el("span", "aside", ` ${row.type ?? ""}`)),
    },
    {
      title: "verdict",
      kind: "judged",
      value: (row) => VERDICT_ORDER.indexOf(row.verdict),
      show: verdictCell,
    },
    pairColumn("waited", (side) => (side.all ? side.wait : undefined), asMeanDuration),
    {
      title: "change",
      hint: "After less before; sorts the largest growth first",
      value: differenceOf,
      show: (row) => asDifference(differenceOf(row)),
    },
    {
      title: "ratio",
      hint: "After over before; sorts new rows first",
      value: ({ sides: [before, after] }) => after.wait && after.wait / before.wait,
      show: (row) => row.change,
    },
    ...(hasSeveralRuns(diff) ? [runs] : []),
    pairColumn("count", (side) => side.waits, asMeanCount),
    pairColumn("p99", (side) => side.all?.p99, asDuration),
    pairColumn("max", (side) => side.all?.max, asDuration),
  ];
}

/**
 * What the text has under the row. For a row with no verdict, the dots show its runs.
 * @param {DiffRow} row
 */
function diffNote({ stack, runs, why, origin, culprit, verdict }) {
  /** @param {string} text */
  const withArrows = (text) => text.replaceAll(" -> ", " → ");
  return factList("", [
    [
      "stack",
      stack &&
        el("code", "dim", stack.frames.join(" < "), stack.more > 0 && ` < ${stack.more} more`),
    ],
    ["runs", verdict !== "no-evidence" && withArrows(runs)],
    ["why", why],
    ["callers", origin],
    ["culprit", withArrows(culprit)],
  ]);
}

/**
 * @param {Diff} diff
 * @param {DiffRow} row
 */
function diffTerms(diff, row) {
  return [
    `${row.title} ${row.type ?? ""} ${row.verdict}`,
    ...labelsOf(row.sides.flatMap(({ all }) => (all ? [all.waiters, all.holders] : []))),
    ...row.callers.flatMap(([caller]) => caller ?? []),
    ...row.functions.map((id) => diff.functions[id]),
  ];
}

/** @param {Diff} diff */
export function diffTable(diff) {
  const isCut = diff.rows.length < diff.count;
  const table = new DataTable({
    columns: diffColumns(diff, rowTitles(diff.rows)),
    termsOf: (row) => diffTerms(diff, row),
    lacksTerms: () => isCut || diff.isCut,
    detailOf: (row) => diffDetail(diff, row),
    noteOf: diffNote,
    isPinned: (row) => row.verdict !== "no-evidence",
  });
  const caption = el(
    "p",
    "hint",
    `The largest changes come first, in either direction. Time waited and counts are ${diff.basis}.`,
    hasSeveralRuns(diff) && " Each dot is a run: hollow ones are before, and solid ones after.",
    isCut && ` The page has ${diff.rows.length} of the ${asCount(diff.count)} rows.`,
  );
  table.setItems(diff.rows);
  return {
    element: section("changes", "Changes", [table.search], caption, table.element),
    reveal: (/** @type {DiffRow} */ row) => table.reveal(row),
  };
}
