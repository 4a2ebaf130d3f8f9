/** What a row of the table opens to. */
/** @import { Row, Waits } from "./types.js" */
/** @import { Child } from "./dom.js" */
import { divisionList, histogramChart, powersOf } from "./bars.js";
import { el } from "./dom.js";
import { asCount, asDuration, asPercent, shareOf } from "./units.js";

/** @type {Record<string, string>} */
const EVIDENCE = {
  symbol: "named by its symbol",
  tracepoint: "named by a tracepoint",
  debuginfo: "named from debug information",
  stack: "name inferred from its call stacks",
};

/**
 * @param {string} title
 * @param {...Child} content
 */
export function panel(title, ...content) {
  return el("div", "panel", el("h3", {}, title), ...content);
}

/** @param {Row} row */
function rowFacts(row) {
  const facts = [
    row.evidence && EVIDENCE[row.evidence],
    row.inner && "part of another lock",
    `shortest ${asDuration(row.min)}, longest ${asDuration(row.max)}`,
    row.failed && `${asCount(row.failed)} failed`,
    row.nested && `${asDuration(row.nested)} nested in other waits`,
    row.on_cpu !== null && `${asDuration(row.on_cpu)} on a CPU`,
    row.off_cpu !== null && `${asDuration(row.off_cpu)} off it`,
  ];
  return el("p", "hint", facts.filter(Boolean).join(" · "));
}

/** @param {Row} row */
function stackPanel({ stack, total }) {
  const frames = stack.frames.map((frame, depth) =>
    el("li", depth === stack.caller ? "caller" : "", frame),
  );
  return panel(
    `Heaviest stack, ${asPercent(shareOf(stack.ns, total))}`,
    el("ol", "stack", ...frames, stack.more > 0 && el("li", "dim", `${stack.more} more`)),
  );
}

/**
 * @param {Waits} row
 * @param {"callers" | "waiters" | "holders" | "instances"} key
 * @param {string} title
 * @param {string} [whenUnknown]
 */
export function divisionPanel(row, key, title, whenUnknown = "Not known.") {
  const isKnown = row[key].more > 0 || row[key].parts.some(([label]) => label !== null);
  return panel(title, isKnown ? divisionList(row[key], row.total) : el("p", "hint", whenUnknown));
}

/** @param {Row} row */
export function rowDetail(row) {
  return el(
    "div",
    "panels",
    panel("Waits by length", histogramChart(row, powersOf([row])), rowFacts(row)),
    divisionPanel(row, "callers", "Callers", "Not known: this needs call stacks and symbols."),
    divisionPanel(row, "holders", "Holders", "The capture does not show who held it."),
    divisionPanel(row, "waiters", "Waiters"),
    divisionPanel(row, "instances", row.locks > 1 ? "Locks" : "Lock"),
    row.stack.frames.length > 0 && stackPanel(row),
  );
}

/**
 * All that a search can find a row by.
 * @param {Row} row
 */
export function rowText(row) {
  const parts = [row.callers, row.waiters, row.holders, row.instances].flatMap((d) => d.parts);
  return [row.name, row.class, row.type, ...parts.map(([label]) => label)].join(" ");
}
