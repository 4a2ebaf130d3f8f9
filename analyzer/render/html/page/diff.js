/** The page of `plockan diff`. */
/** @import { Diff } from "./types.js" */
/** @import { Child } from "./dom.js" */
import { diffFlame, diffHeat } from "./diff_charts.js";
import { SIDE_NAMES, diffTitle } from "./diff_names.js";
import { diffTable } from "./diff_table.js";
import { el, section } from "./dom.js";
import { notesSection, pageHeader, sourceFacts, sourceName } from "./summary.js";
import { tile, trustLine, warningLines } from "./summary.js";
import { asCount, asMeanDuration } from "./units.js";

/** @param {Diff} diff */
function diffTiles({ worse, better, undecided, count, sides, change, basis, filters }) {
  const [before, after] = sides.map(({ wait }) => asMeanDuration(wait));
  const of = `of ${asCount(count)} ${filters ? "that pass the filters" : "compared"}`;
  return el(
    "dl",
    "tiles",
    tile("Worse", asCount(worse), of, worse ? "worse" : ""),
    tile("Better", asCount(better), of, better ? "better" : ""),
    undecided > 0 && tile("Undecided rises", asCount(undecided), of, "undecided"),
    tile("No evidence", asCount(count - worse - better - undecided), of),
    tile(
      filters ? "Time waited, filtered" : "All time waited",
      change,
      `${before} → ${after} ${basis}`,
    ),
  );
}

/** @param {Diff} diff */
function sideCards({ sides }) {
  const cards = sides.map(({ source }, side) =>
    section(
      SIDE_NAMES[side].toLowerCase(),
      SIDE_NAMES[side],
      [],
      source.recordingCount === 1 && el("p", {}, sourceName(source)),
      sourceFacts(source, sides[1 - side].source),
      trustLine(source, false),
    ),
  );
  return el("div", "sides", ...cards);
}

/** @param {Diff} diff */
function activitySection({ activity, basis }) {
  /**
   * @param {"th" | "td"} tag
   * @param {string[]} cells
   */
  const line = (tag, cells) =>
    el("tr", {}, ...cells.map((cell, index) => el(tag, index ? "" : "name", cell)));
  const table = el(
    "table",
    {},
    el("thead", "hint", line("th", [basis, "before", "after", "change"])),
    el("tbody", {}, ...activity.map((cells) => line("td", cells))),
  );
  return section("activity", "Activity", [], el("div", "scroller", table));
}

/**
 * @param {Diff} diff
 * @returns {Child[]}
 */
function changeSections(diff) {
  if (!diff.count) return [];
  const table = diffTable(diff);
  const hasFrames = diff.stacks.some(([parent]) => parent >= 0);
  return [table.element, diffHeat(diff, table.reveal), hasFrames && diffFlame(diff)];
}

/**
 * @param {Diff} diff
 * @returns {Child[]}
 */
export function diffPage(diff) {
  return [
    pageHeader("diff", diffTitle(diff), diff.filters),
    diff.count ? diffTiles(diff) : el("p", "banner empty", `Result: ${diff.result}.`),
    diff.count > 0 && el("p", "hint method", diff.method),
    warningLines(diff.warnings),
    sideCards(diff),
    ...changeSections(diff),
    diff.activity.length > 0 && activitySection(diff),
    notesSection([
      ...diff.omissions,
      "Only completed waits count. Rows are matched by name, never by address.",
      "Percentiles are within 1.6%. They and the longest wait are of all a side's recordings.",
      "The sides have different clocks. For a window of time or the CPUs, see each one's report.",
    ]),
  ];
}
