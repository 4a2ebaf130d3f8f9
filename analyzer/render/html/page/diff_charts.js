/** The heat maps and the flame graph of a diff. */
/** @import { Diff, DiffRow } from "./types.js" */
/** @import { Frame } from "./flame_tree.js" */
import { SIDE_NAMES, rowTitles } from "./diff_names.js";
import { button, el, refill, section } from "./dom.js";
import { FlameGraph } from "./flame_graph.js";
import { lineOf, pathsOfNodes } from "./flame_tree.js";
import { isDark } from "./theme.js";
import { columnAt, heatLegend, heatStrip, stripAt } from "./time_plot.js";
import { addTooltip } from "./tooltip.js";
import { asDifference, asMeanDuration, shareOf } from "./units.js";

/** A change gets full colour from this share of the graph's width, and of the frame's own. */
const FULL_SHARE = 0.04;
const FULL_RATIO = 0.12;

const UNJUDGED_STRENGTH = 0.45;

/**
 * @param {DiffRow[]} rows
 * @param {number} side
 * @param {number} most
 */
function sideHeat(rows, side, most) {
  const label = `Heat map, ${SIDE_NAMES[side].toLowerCase()}`;
  const strips = el("div", { class: "strips", role: "img", "aria-label": label });
  const slices = rows.map((row) => row.sides[side].slices ?? []);
  isDark.follow(() => refill(strips, ...slices.map((values) => heatStrip(values, most))));
  addTooltip(strips, (event) => {
    const index = stripAt(event, strips);
    if (index < 0) return null;
    const values = slices[index];
    const at = columnAt(event, strips, values.length);
    return [
      rows[index].title,
      `${SIDE_NAMES[side]}, slice ${at + 1} of ${values.length}`,
      `${asMeanDuration(values[at])} of its ${asMeanDuration(rows[index].sides[side].wait)}`,
    ];
  });
  return strips;
}

/**
 * @param {Diff} diff
 * @param {(row: DiffRow) => void} reveal
 */
export function diffHeat(diff, reveal) {
  const rows = diff.rows.filter((row) => row.sides[0].slices);
  const most = Math.max(
    0,
    ...rows.flatMap((row) => row.sides.flatMap((side) => side.slices ?? [])),
  );
  const titles = rowTitles(diff.rows);
  /** @param {DiffRow} row */
  function label(row) {
    const element = button(titles.get(row) ?? "", () => reveal(row));
    element.title = titles.get(row) ?? "";
    return element;
  }
  const legend = el("span", "keys");
  isDark.follow(() => refill(legend, heatLegend(most, asMeanDuration, "in a slice")));
  const chart = el(
    "div",
    "time-plot pair",
    el("div"),
    ...SIDE_NAMES.map((name) => el("h3", {}, name)),
    el("div", "labels", ...rows.map(label)),
    sideHeat(rows, 0, most),
    sideHeat(rows, 1, most),
  );
  const hint = `Each row's time ${diff.basis}, divided among equal slices of the recordings.`;
  return section("heat", "Waiting over time", [legend], chart, el("p", "hint", hint));
}

/**
 * The classes in which some row has a verdict; null if the rows are not by class.
 * @param {Diff} diff
 */
function judgedClasses({ rows }) {
  if (!rows.some((row) => row.class)) return null;
  const judged = rows.filter(({ verdict }) => verdict === "worse" || verdict === "better");
  return new Set(judged.map((row) => row.class));
}

/**
 * How much a frame's change matters, from 0 to 1. It must be large both for the frame and for the
 * whole. In a class with a verdict, the measure of both is the change of that class.
 * @param {Frame} frame
 * @param {Set<string | undefined> | null} judged
 */
function changeStrength(frame, judged) {
  /** @param {Frame} each */
  const change = ({ amounts: [before, after] }) => Math.abs(after - before);
  const [root, lockClass] = lineOf(frame);
  const isJudged = lockClass && judged?.has(lockClass.name);
  const fullChange = Math.min(FULL_SHARE * root.size, (isJudged && change(lockClass)) || Infinity);
  const fullRatio = Math.min(FULL_RATIO, (isJudged && change(lockClass) / lockClass.size) || 1);
  const strength =
    Math.sqrt(Math.min(1, shareOf(change(frame), fullChange))) *
    Math.min(1, shareOf(change(frame), frame.size) / fullRatio);
  return judged && lockClass && !isJudged ? UNJUDGED_STRENGTH * strength : strength;
}

/**
 * @param {Frame} frame
 * @param {Set<string | undefined> | null} judged
 */
function changeColour(frame, judged) {
  const colour = frame.amounts[1] > frame.amounts[0] ? "--flame-worse" : "--flame-better";
  const strength = Math.round(100 * changeStrength(frame, judged));
  return `color-mix(in oklab, var(${colour}) ${strength}%, var(--flame-plain))`;
}

/** @param {Frame} frame */
function describeChange({ amounts: [before, after] }) {
  return `${asMeanDuration(before)} before, ${asMeanDuration(after)} after (${asDifference(after - before)})`;
}

/** @param {Diff} diff */
export function diffFlame(diff) {
  const judged = judgedClasses(diff);
  const graph = new FlameGraph({
    colour: (frame) => changeColour(frame, judged),
    describe: describeChange,
  });
  const hint =
    `Width is the time waited before plus that after, ${diff.basis}. ` +
    "The larger the change, the stronger the colour" +
    (judged ? "; it stays pale in a class with no verdict." : ", which is not a verdict.");
  const keys = el(
    "span",
    "keys",
    el("span", "key", el("span", "swatch worse"), "more after"),
    el("span", "key", el("span", "swatch better"), "less after"),
  );
  const caption = el("p", "hint legend", el("span", {}, hint), keys);
  graph.setPaths(pathsOfNodes(diff.stacks));
  return section("flame", "Call stacks", graph.controls, caption, graph.element);
}
