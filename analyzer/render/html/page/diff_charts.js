/** The heat maps and the flame graph of a diff. */
/** @import { Diff, DiffRow } from "./types.js" */
/** @import { Frame } from "./flame_tree.js" */
import { SIDE_NAMES } from "./diff_table.js";
import { button, el, refill, section } from "./dom.js";
import { FlameGraph } from "./flame_graph.js";
import { pathsOfNodes } from "./flame_tree.js";
import { isDark } from "./theme.js";
import { columnAt, heatLegend, heatStrip, stripAt } from "./time_plot.js";
import { addTooltip } from "./tooltip.js";
import { asDifference, asMeanDuration, shareOf } from "./units.js";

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
  const legend = el("span", "keys");
  isDark.follow(() => refill(legend, heatLegend(most, asMeanDuration, "in a slice")));
  const chart = el(
    "div",
    "time-plot pair",
    el("div"),
    ...SIDE_NAMES.map((name) => el("h3", {}, name)),
    el("div", "labels", ...rows.map((row) => button(row.title, () => reveal(row)))),
    sideHeat(rows, 0, most),
    sideHeat(rows, 1, most),
  );
  const hint = `Each row's time ${diff.basis}, divided among equal slices of the recordings.`;
  return section("heat", "Waiting over time", [legend], chart, el("p", "hint", hint));
}

/**
 * Grey for no change, and fully coloured for a stack that is on one side only.
 * @param {Frame} frame
 */
function changeColour({ amounts: [before, after], size }) {
  const colour = after > before ? "--flame-worse" : "--flame-better";
  const strength = Math.round(100 * shareOf(Math.abs(after - before), size));
  return `color-mix(in oklab, var(${colour}) ${strength}%, var(--flame-plain))`;
}

/** @param {Frame} frame */
function describeChange({ amounts: [before, after] }) {
  return `${asMeanDuration(before)} before, ${asMeanDuration(after)} after (${asDifference(after - before)})`;
}

/** @param {Diff} diff */
export function diffFlame(diff) {
  const graph = new FlameGraph({ colour: changeColour, describe: describeChange });
  const hint =
    `Width is the time waited before plus that after, ${diff.basis}. ` +
    "Colour is the change, and not a verdict.";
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
