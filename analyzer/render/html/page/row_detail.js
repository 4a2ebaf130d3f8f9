/** What a row of the table opens to. */
/** @import { Division, Row, SearchIndex, Stack, Waits } from "./types.js" */
/** @import { Child } from "./dom.js" */
import { divisionList, histogramChart, powersOf } from "./bars.js";
import { el, prose } from "./dom.js";
import { asCount, asDuration, asPercent, shareOf } from "./units.js";

/** @type {Record<string, string>} */
const EVIDENCE = {
  symbol: "named by its symbol",
  tracepoint: "named by a tracepoint",
  debuginfo: "named from debug information",
  stack: "name inferred from its call stacks",
};

const CAUSES = new Map([
  ["(hand-over)", "the lock was free, and its next owner had not taken it yet."],
  ["(not recorded)", "the holder was not among the recorded tasks."],
]);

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
    `shortest ${asDuration(row.min)}`,
    row.failed && `${asCount(row.failed)} failed`,
    row.nested && `${asDuration(row.nested)} nested in other waits`,
    row.on_cpu !== null && `waiters spent ${asDuration(row.on_cpu)} on a CPU`,
    row.off_cpu !== null && `${asDuration(row.off_cpu)} off the CPU`,
  ];
  return el("p", "hint", facts.filter(Boolean).join(" · "));
}

/**
 * @param {string} title
 * @param {Stack} stack
 */
function stackPanel(title, { frames, caller, more }) {
  const lines = frames.map((frame, depth) => el("li", depth === caller ? "caller" : "", frame));
  const list = el("ol", "stack", ...lines, more > 0 && el("li", "dim", `${more} more`));
  const element = panel(`${title}, innermost frame first`, list);
  element.classList.add("full");
  return element;
}

/**
 * @param {Division} division
 * @param {string} title
 * @param {string} [whenUnknown]
 */
export function divisionPanel(division, title, whenUnknown = "Not known.") {
  const isKnown = division.more > 0 || division.parts.some(([label]) => label !== null);
  return panel(title, isKnown ? divisionList(division) : el("p", "hint", ...prose(whenUnknown)));
}

/**
 * @param {Waits} row
 * @param {string} title
 */
export function holdersPanel({ holders }, title) {
  const element = divisionPanel(holders, title, "Not known; `plockan record` records them.");
  for (const [label] of holders.parts) {
    const meaning = CAUSES.get(label ?? "");
    if (meaning) element.append(el("p", "hint", `${label}: ${meaning}`));
  }
  return element;
}

/**
 * @param {Row} row
 * @param {Child} longest its longest wait, if that is known
 */
export function rowDetail(row, longest) {
  const { stack, holding } = row;
  const sampled = holding.parts.reduce((sum, [, , ns]) => sum + ns, holding.moreNs);
  const columns = [
    [
      divisionPanel(row.callers, "Callers", "Not known: this needs call stacks and symbols."),
      divisionPanel(row.waiters, "Waiters"),
      divisionPanel(row.instances, "Addresses"),
    ],
    [
      holdersPanel(row, "Holders"),
      divisionPanel(
        holding,
        `What holders did${sampled ? `, by samples of ${asDuration(sampled)}` : ""}`,
        "Not known; `plockan record --deep` samples them.",
      ),
    ],
    [panel("Waits by length", histogramChart(row, powersOf([row])), longest, rowFacts(row))],
  ];
  return [
    el("div", "panels", ...columns.map((panels) => el("div", {}, ...panels))),
    stack.frames.length > 0 &&
      stackPanel(`Heaviest stack, ${asPercent(shareOf(stack.ns, row.total))}`, stack),
  ];
}

/**
 * The names in some of a row's lists, for the search.
 * @param {Division[]} divisions
 */
export function labelsOf(divisions) {
  return divisions.flatMap(({ parts }) => parts.flatMap(([label]) => label ?? []));
}

/**
 * All that a search can find a row by.
 * @param {Row} row
 * @param {SearchIndex} index
 */
export function rowTerms(row, index) {
  return [
    `${row.name} ${row.address ?? ""} ${row.type ?? ""}`,
    row.class,
    ...labelsOf([row.callers, row.waiters, row.holders, row.holding, row.instances]),
    ...row.functions.map((id) => index.functions[id]),
    ...row.stack.frames,
  ];
}
