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
 * @param {Report} report
 * @param {TimeWindow | null} window
 * @returns {FlamePath[]}
 */
function waiterPaths({ waiters, timeline }, window) {
  if (!window || !timeline) return pathsOfNodes(waiters);
  const paths = timeline.stacks.map((series) =>
    pathOfNode(waiters, series.id, [waitsIn(series, window).total]),
  );
  const all = waitsIn(timeline.all, window).total;
  const rest = paths.reduce((left, { amounts }) => left - amounts[0], all);
  return [...paths, { names: [PRUNED], amounts: [rest] }].filter(({ amounts }) => amounts[0] > 0);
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
