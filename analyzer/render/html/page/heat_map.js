/** Waiting by time and lock. */
/** @import { Report, Row, Timeline } from "./types.js" */
/** @import { Grouping } from "./lock_table.js" */
/** @import { Store } from "./store.js" */
/** @import { TimeSelection } from "./selection.js" */
import { BRUSH_KEYS, addBrush } from "./brush.js";
import { el, refill, section } from "./dom.js";
import { rowName } from "./lock_table.js";
import { isBlindIn, offsetOf, spanLabel } from "./series.js";
import { isDark } from "./theme.js";
import { asTasks, columnAt, heatLegend, heatStrip, strip, stripAt, timeAxis } from "./time_plot.js";
import { blindKey, blindOverlays, waitOverlay } from "./time_plot.js";
import { addTooltip } from "./tooltip.js";
import { asCount, asDuration, asOffset } from "./units.js";

const TOTAL_HEIGHT = 56;

/** @typedef {{ label: HTMLElement, load: number[] }} HeatRow */

/**
 * The heaviest rows, and then one for all the others.
 * @param {Report} report
 * @param {Timeline} timeline
 * @param {Grouping} grouping
 * @param {(row: Row) => void} reveal
 * @returns {HeatRow[]}
 */
function heatRows(report, timeline, grouping, reveal) {
  const { count, rows } = report[grouping];
  const shown = timeline[grouping].flatMap(({ id, load }) => {
    if (!load || !rows[id]) return [];
    const name = rowName(rows[id]);
    const label = el("button", { type: "button", title: name.textContent ?? "" }, name);
    label.addEventListener("click", () => reveal(rows[id]));
    return [{ label, load }];
  });
  if (shown.length === count) return shown;
  const rest = (timeline.all.load ?? []).map((all, step) =>
    shown.reduce((left, { load }) => left - (load[step] ?? 0), all),
  );
  const label = el("div", "dim", `${asCount(count - shown.length)} more`);
  return [...shown, { label, load: rest }];
}

/** @param {number[]} load */
function totalStrip(load) {
  const most = Math.max(...load);
  const canvas = strip(load.length, TOTAL_HEIGHT, (pen, step) => {
    const height = load[step] && Math.max(1, (load[step] / most) * (TOTAL_HEIGHT - 2));
    pen.fillStyle = "#6f8fbf";
    pen.fillRect(step, TOTAL_HEIGHT - height, 1, height);
  });
  canvas.className = "total";
  return canvas;
}

/**
 * @param {Report} report
 * @param {Timeline} timeline
 * @param {Store<Grouping>} grouping
 * @param {TimeSelection} selection
 * @param {(row: Row) => void} reveal
 */
export function heatMap(report, timeline, grouping, selection, reveal) {
  const { step, steps, blind } = timeline;
  const all = timeline.all.load ?? [];
  const whole = { first: 0, last: steps - 1 };
  const mark = el("div");
  const peak = el("div", "dim", `peak ${asTasks(Math.max(0, ...all) / step)} tasks`);
  const total = { label: el("div", "total", el("div", {}, "All locks"), peak), load: all };
  const [labels, strips, legend] = [el("div", "labels"), el("div", "strips"), el("span")];
  const hint = `Drag to select a window, in steps of ${asOffset(step)}. ${BRUSH_KEYS}`;
  const plot = el(
    "div",
    { class: "plot", tabindex: "0", role: "application", "aria-label": `Heat map. ${hint}` },
    strips,
    ...blindOverlays(blind, { from: 0, to: steps }),
    mark,
  );
  /** @type {HeatRow[]} */
  let rows = [];

  grouping.follow(() => {
    rows = heatRows(report, timeline, grouping.value, reveal);
    const most = Math.max(0, ...rows.flatMap(({ load }) => load));
    refill(labels, total.label, ...rows.map(({ label }) => label));
    refill(strips, totalStrip(all), ...rows.map(({ load }) => heatStrip(load, most)));
    refill(legend, heatLegend(most / step, asTasks, "tasks waiting"));
  }, isDark);
  addBrush(plot, steps, selection, false);
  selection.wait.follow(() => refill(mark, waitOverlay(selection.wait.value, timeline, whole)));
  addTooltip(plot, (event) => {
    const index = stripAt(event, strips);
    if (index < 0) return null;
    const at = columnAt(event, plot, steps);
    const ns = (index ? rows[index - 1] : total).load[at] ?? 0;
    const tasks = asTasks(ns / (offsetOf(timeline, at + 1) - offsetOf(timeline, at)));
    const isBlind = isBlindIn(blind, at, at + 1);
    return [
      index ? (rows[index - 1].label.textContent ?? "") : "All locks",
      spanLabel(timeline, at, at + 1),
      ns > 0 && `${asDuration(ns)} waited, or ${tasks} tasks on average`,
      isBlind ? "blind spot: waits may be missing" : ns <= 0 && "no waits",
    ].filter((line) => line !== false);
  });
  return section(
    "heat",
    "Waiting over time",
    [el("span", "keys", blind.length > 0 && blindKey(), legend)],
    el("div", "time-plot", labels, plot, timeAxis(timeline, whole)),
    el("p", "hint", hint),
  );
}
