/** The page of `plockan report`. */
/** @import { Report, TimeWindow } from "./types.js" */
/** @import { Grouping } from "./lock_table.js" */
/** @import { Child } from "./dom.js" */
import { windowBar } from "./brush.js";
import { cpuTimeline } from "./cpu_timeline.js";
import { choice, el, section } from "./dom.js";
import { heatMap } from "./heat_map.js";
import { lockTable } from "./lock_table.js";
import { reportFlame } from "./report_flame.js";
import { Store } from "./store.js";
import { notesSection, pageHeader, sourceFacts, sourceName } from "./summary.js";
import { tile, trustLine, warningLines } from "./summary.js";
import { asCount, asDuration, asPercent, asTimestamp, counted, shareOf } from "./units.js";

/** @param {Report} report */
function reportTiles(report) {
  const { contended, wait_total_ns: total, nested_ns: nested, failed, locks } = report.total;
  const top = (report.byClass ? report.classes : report.locks).rows[0];
  const kind = report.filtered ? `selected of ${asCount(report.source.completed)}` : "completed";
  return el(
    "dl",
    "tiles",
    tile(
      "Time waited",
      asDuration(total),
      nested ? `${asDuration(nested)} of it nested` : "by all tasks",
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
    el("li", {}, text, command !== null && el("code", {}, command)),
  );
  return (
    items.length > 0 &&
    el(
      "div",
      "banner conclusions",
      el("ol", {}, ...items),
      impact !== "" && el("p", "hint", `In all, ${impact}.`),
    )
  );
}

/**
 * The heat map, the table and the flame graph.
 * @param {Report} report
 * @param {Store<TimeWindow | null>} selected
 * @returns {Child[]}
 */
function lockSections(report, selected) {
  const grouping = new Store(/** @type {Grouping} */ (report.byClass ? "classes" : "locks"));
  /** @type {[Grouping, string][]} */
  const groupings = [
    ["classes", "By class"],
    ["locks", "By lock"],
  ];
  const control = choice("Rows", groupings, grouping.value, (value) => grouping.set(value));
  const flame = report.hasStacks ? reportFlame(report, selected) : null;
  const table = lockTable(report, grouping, selected, control, flame && flame.graph);
  return [
    report.timeline && heatMap(report, report.timeline, grouping, selected, table.reveal),
    table.element,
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
        "Percentiles, the longest wait and a row's details are not kept by time.",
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
  const selected = new Store(/** @type {TimeWindow | null} */ (null));
  const findings = report.sections.replace(/^\n+/, "");
  return [
    pageHeader("report", sourceName(source)),
    findingsList(report),
    sourceFacts(source),
    whyEmpty ? el("p", "banner empty", whyEmpty) : reportTiles(report),
    trustLine(source, source.open > 0 && findings !== ""),
    warningLines(report.warnings),
    ...(whyEmpty ? [] : lockSections(report, selected)),
    timeline && timeline.cpus.lanes.length > 0 && cpuTimeline(timeline, selected),
    findings !== "" &&
      section("findings", "Details", [], el("pre", { tabindex: "0" }, findings)),
    notesSection(reportNotes(report)),
    timeline && windowBar(report, timeline, selected),
  ];
}
