/** The page of `plockan report`. */
/** @import { LongWait, Report } from "./types.js" */
/** @import { Grouping } from "./lock_table.js" */
/** @import { Child } from "./dom.js" */
import { windowBar } from "./brush.js";
import { cpuTimeline } from "./cpu_timeline.js";
import { el, prose, section } from "./dom.js";
import { heatMap } from "./heat_map.js";
import { lockTable } from "./lock_table.js";
import { longestWaits } from "./long_waits.js";
import { reportFlame } from "./report_flame.js";
import { TimeSelection } from "./selection.js";
import { keptStore } from "./store.js";
import { notesSection, pageHeader, sourceFacts, sourceName } from "./summary.js";
import { tile, trustLine, warningLines } from "./summary.js";
import { asCount, asDuration, asPercent, asTimestamp, counted, shareOf } from "./units.js";

/** @param {Report} report */
function reportTiles(report) {
  const { contended, wait_total_ns: total, nested_ns: nested, failed, locks } = report.total;
  const top = (report.byClass ? report.classes : report.locks).rows[0];
  const whose = report.filters ? "in the waits that pass the filters" : "by all tasks";
  const kind = report.filters ? `selected of ${asCount(report.source.completed)}` : "completed";
  return el(
    "dl",
    "tiles",
    tile(
      "Time waited",
      asDuration(total),
      whose + (nested ? `, ${asDuration(nested)} of it nested` : ""),
    ),
    tile("Waits", asCount(contended), kind + (failed ? `, ${asCount(failed)} failed` : "")),
    tile("Locks", asCount(locks), `in ${counted(report.classes.count, "class", "classes")}`),
    top
      ? tile("Heaviest", top.name, `${asPercent(shareOf(top.total, total))} of the time`, "named")
      : null,
  );
}

/** @param {Report} report */
function findingsList({ findings, impact }) {
  const items = findings.map(({ text, command }) =>
    el("li", {}, ...prose(text), command !== null && el("code", "command", command)),
  );
  return (
    (items.length > 0 || impact !== "") &&
    el(
      "div",
      "banner conclusions",
      items.length > 0 && el("ol", {}, ...items),
      impact !== "" && el("p", "impact", el("strong", {}, "Impact: "), `${impact}.`),
    )
  );
}

/**
 * Everything that follows the window.
 * @param {Report} report
 * @param {TimeSelection} selection
 * @returns {Child[]}
 */
function chartSections(report, selection) {
  const { timeline } = report;
  const cpus = timeline && timeline.cpus.lanes.length > 0 && cpuTimeline(timeline, selection);
  if (report.whyEmpty) return [cpus];

  const [usual, other] = /** @type {Grouping[]} */ (
    report.byClass ? ["classes", "locks"] : ["locks", "classes"]
  );
  const grouping = keptStore(
    "by",
    (text) => (text === other ? other : usual),
    (value) => (value === other ? other : ""),
  );
  const longest = timeline && longestWaits(timeline, selection.wait, showWait);

  /** @param {LongWait} wait */
  function showWait(wait) {
    selection.mark(wait);
    if (cpus) selection.origin = cpus.querySelector(".plot");
    selection.origin?.focus({ preventScroll: true });
    const mark = (cpus && cpus.querySelector(".marked")) || longest?.lastElementChild;
    mark?.scrollIntoView({ block: "center" });
  }

  const flame = report.hasStacks ? reportFlame(report, selection.window) : null;
  const table = lockTable(report, grouping, selection.window, flame && flame.graph, showWait);
  return [
    timeline && heatMap(report, timeline, grouping, selection, table.reveal),
    table.element,
    longest,
    cpus,
    flame && flame.element,
  ];
}

/** @param {Report} report */
function reportNotes({ timeline, hasStacks, whyEmpty, omissions }) {
  const notes = [
    "Only completed waits count. A class is the locks that play one role, such as every pipe's mutex.",
    "Percentiles are within 1.6%. Other figures are exact, and only rounded for display.",
    timeline && `Times count from ${asTimestamp(BigInt(timeline.first))} on the capture's clock.`,
    timeline &&
      "A window has the whole of each wait that overlaps it, as --time does. " +
        "Percentiles, the longest waits and a row's details are not kept by time.",
    !timeline && "The charts against time need a single capture, and this is from merged figures.",
    !whyEmpty && !hasStacks && "There are no call stacks, and so no flame graph; record with -g.",
  ];
  return [...omissions, ...notes.filter((note) => typeof note === "string")];
}

/**
 * @param {Report} report
 * @returns {Child[]}
 */
export function reportPage(report) {
  const { source, timeline, whyEmpty } = report;
  const selection = new TimeSelection(timeline);
  const text = report.sections.replace(/^\n+/, "");
  const details = text !== "" && el("pre", { tabindex: "0" }, ...prose(text));
  return [
    pageHeader("report", sourceName(source), report.filters),
    sourceFacts(source),
    findingsList(report),
    whyEmpty ? el("p", "banner empty", ...prose(whyEmpty)) : reportTiles(report),
    trustLine(source, source.open > 0 && details),
    warningLines(report.warnings),
    ...chartSections(report, selection),
    details && section("details", "Details", [], details),
    notesSection(reportNotes(report)),
    timeline && windowBar(report, timeline, selection),
  ];
}
