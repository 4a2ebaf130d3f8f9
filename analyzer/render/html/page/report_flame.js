/** The report's flame graph: where tasks waited, or where those who made them wait let go. */
/** @import { Report, TimeWindow } from "./types.js" */
/** @import { FlamePath, Frame } from "./flame_tree.js" */
/** @import { Store } from "./store.js" */
import { choice, el, section } from "./dom.js";
import { FlameGraph } from "./flame_graph.js";
import { PRUNED, pathOfNode, pathsOfNodes } from "./flame_tree.js";
import { waitsIn } from "./series.js";
import { asDuration, asPercent, shareOf } from "./units.js";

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
    const name = classes.rows[series.id].class;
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
  let ofHolders = false;

  function update() {
    graph.setPaths(ofHolders ? pathsOfNodes(report.holders) : waiterPaths(report, selected.value));
    caption.textContent = ofHolders
      ? "Width is the time waited behind each holder's stack, where that is known or inferred, " +
        "over the whole capture."
      : "Width is the time waited, by lock class and then by the waiter's stack.";
  }

  /** @type {["waiters" | "holders", string][]} */
  const whose = [
    ["waiters", "Waiters"],
    ["holders", "Holders"],
  ];
  const whoseChoice = choice("Whose stacks", whose, "waiters", (value) => {
    ofHolders = value === "holders";
    update();
  });
  const controls = [report.holders.length > 0 && whoseChoice, ...graph.controls];
  selected.follow(update);
  return { graph, element: section("flame", "Call stacks", controls, caption, graph.element) };
}
