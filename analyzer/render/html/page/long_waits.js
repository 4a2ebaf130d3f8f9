/** Single waits: the list of the longest, and what is known of the one that is marked. */
/** @import { LongWait, Timeline } from "./types.js" */
/** @import { Column } from "./table.js" */
/** @import { Store } from "./store.js" */
import { el, factList, refill, section } from "./dom.js";
import { timeLabel } from "./series.js";
import { DataTable } from "./table.js";
import { asDuration } from "./units.js";

/**
 * "6.10 ms, by fio/812 at 2.31 s on CPU 1"
 * @param {Timeline} timeline
 * @param {LongWait} wait
 */
export function waitSummary(timeline, { ns, task, begin, cpu }) {
  const place = cpu === null ? "" : ` on CPU ${cpu}`;
  return `${asDuration(ns)}, by ${task} at ${timeLabel(timeline, begin)}${place}`;
}

/**
 * @param {Timeline} timeline
 * @param {LongWait} wait
 */
function waitFacts(timeline, wait) {
  const { holder } = wait;
  const state = holder?.state ? `: ${holder.state}` : "";
  return factList("marked-wait", [
    ["Marked wait", waitSummary(timeline, wait)],
    ["Lock", wait.lock],
    ["Waiter's stack", wait.stack || wait.caller],
    ["Behind", holder ? `${holder.name} for ${asDuration(holder.ns)}${state}` : "not known"],
    ["Holder was in", holder?.doing],
    ["Holder's stack", holder?.stack],
  ]);
}

/**
 * @param {Timeline} timeline
 * @param {Store<LongWait | null>} marked
 * @param {(wait: LongWait) => void} show
 */
export function longestWaits(timeline, marked, show) {
  /**
   * @param {string} title
   * @param {(wait: LongWait) => string | null} value
   * @returns {Column<LongWait>}
   */
  const text = (title, value) => ({ title, kind: "text", value, show: (w) => value(w) ?? "" });
  /** @type {Column<LongWait>[]} */
  const columns = [
    { title: "wait", value: ({ ns }) => ns, show: ({ ns }) => asDuration(ns) },
    { title: "began", value: (w) => w.begin, show: (w) => timeLabel(timeline, w.begin) },
    { title: "CPU", value: ({ cpu }) => cpu, show: ({ cpu }) => String(cpu) },
    text("task", ({ task }) => task),
    { ...text("lock", ({ lock }) => lock), kind: "name" },
    text("caller", ({ caller }) => caller),
    text("behind", ({ holder }) => holder && holder.name),
  ];
  const table = new DataTable({ columns, sortedBy: "wait", rowsAtFirst: 5, activate: show });
  const hint = "Of the whole capture. Click one to zoom to it, and to mark it on its CPU.";
  const facts = el("div", { role: "status" });
  table.setItems(timeline.longest);
  marked.follow(() => refill(facts, marked.value && waitFacts(timeline, marked.value)));
  return section("longest", "Longest waits", [], el("p", "hint", hint), table.element, facts);
}
