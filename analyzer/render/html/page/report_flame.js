/** The report's flame graph: where tasks waited, and where the holders were. */
/** @import { Report, TimeWindow } from "./types.js" */
/** @import { FlamePath, Frame } from "./flame_tree.js" */
import { choice, el, section } from "./dom.js";
import { FlameGraph } from "./flame_graph.js";
import { PRUNED, pathOfNode, pathsOfNodes } from "./flame_tree.js";
import { waitsIn } from "./series.js";
import { Store } from "./store.js";
import { asDuration, asPercent, shareOf } from "./units.js";

/** @typedef {"waiters" | "holders" | "holding"} Whose */

/** @type {[Whose, string][]} */
const STACK_CHOICES = [
  ["waiters", "Waiters"],
  ["holders", "Holders"],
  ["holding", "During holds"],
];

const STACK_CAPTIONS = {
  waiters: "Width is the time waited, by lock class and then by the waiter's stack.",
  holders:
    "Where holders took or released each lock. Width is the time waited behind them, over the " +
    "whole capture.",
  holding:
    "Where holders ran or slept while others waited. Width is their time by samples, over the " +
    "whole capture.",
};

/**
 * Warm, and the same wherever a function appears.
 * @param {Frame} frame
 */
function warmColour({ name, depth }) {
  if (!depth || name.startsWith("[")) return "";
  if (depth === 1) return "var(--flame-class)";
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 9973, 0);
  return `hsl(${8 + (hash % 38)} var(--flame-tone))`;
}

/**
 * The part of `total` that the paths do not account for.
 * @param {string[]} names
 * @param {number} total
 * @param {FlamePath[]} paths
 * @returns {FlamePath}
 */
function restPath(names, total, paths) {
  return { names, amounts: [paths.reduce((left, { amounts }) => left - amounts[0], total)] };
}

/**
 * Not every stack is kept by time. The rest keep their class its true width.
 * @param {Report} report
 * @param {TimeWindow | null} window
 * @returns {FlamePath[]}
 */
function waiterPaths({ waiters, classes, timeline }, window) {
  if (!window || !timeline) return pathsOfNodes(waiters);
  const paths = timeline.stacks
    .map((series) => pathOfNode(waiters, series.id, [waitsIn(series, window).total]))
    .filter(({ names }) => names[0] !== PRUNED);
  for (const series of timeline.classes.slice(0, classes.rows.length)) {
    const name = classes.rows[series.id].root ?? "";
    const own = paths.filter(({ names }) => names[0] === name);
    paths.push(restPath([name, PRUNED], waitsIn(series, window).total, own));
  }
  paths.push(restPath([PRUNED], waitsIn(timeline.all, window).total, paths));
  return paths.filter(({ amounts }) => amounts[0] > 0);
}

/**
 * @param {Report} report
 * @param {Store<TimeWindow | null>} selected
 */
export function reportFlame(report, selected) {
  const graph = new FlameGraph({
    colour: warmColour,
    describe: ({ size }, root) => `${asDuration(size)}, ${asPercent(shareOf(size, root.size))}`,
  });
  const caption = el("p", "hint");
  const whose = new Store(/** @type {Whose} */ ("waiters"));

  whose.follow(() => {
    const isOfWaiters = whose.value === "waiters";
    graph.setPaths(
      isOfWaiters ? waiterPaths(report, selected.value) : pathsOfNodes(report[whose.value]),
    );
    caption.textContent = STACK_CAPTIONS[whose.value];
  }, selected);

  const options = STACK_CHOICES.filter(([key]) => report[key].length > 0);
  const controls = [
    options.length > 1 && choice("Whose stacks", options, whose),
    ...graph.controls,
  ];
  return { graph, element: section("flame", "Call stacks", controls, caption, graph.element) };
}
