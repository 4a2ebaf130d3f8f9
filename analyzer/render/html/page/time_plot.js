/** What the charts against time share: strips beside their labels, an axis, and a heat scale. */
/** @import { BlindRanges, LongWait, Timeline, TimeWindow } from "./types.js" */
import { cssPercent, el } from "./dom.js";
import { isDark } from "./theme.js";
import { asNumber, asOffset } from "./units.js";

const TICKS_MAX = 8;
const HEAT_RANGE = 100;

/**
 * A canvas with a pixel for each column of data, which the style sheet stretches.
 * @param {number} columns
 * @param {number} height
 * @param {(pen: CanvasRenderingContext2D, column: number) => void} draw
 */
export function strip(columns, height, draw) {
  const canvas = el("canvas", { width: String(columns), height: String(height) });
  const pen = canvas.getContext("2d");
  for (let column = 0; pen && column < columns; column++) draw(pen, column);
  return canvas;
}

/**
 * The more heat, the more contrast with the page.
 * @param {number} level from 0 to 1
 */
function heatColour(level) {
  return isDark.value
    ? `oklch(${0.36 + 0.52 * level} ${0.09 + 0.08 * level} ${345 + 110 * level})`
    : `oklch(${0.9 - 0.44 * level} ${0.09 + 0.1 * level} ${90 - 78 * level})`;
}

/**
 * @param {number[]} values
 * @param {number} most the top of the scale, which is logarithmic
 */
export function heatStrip(values, most) {
  return strip(values.length, 1, (pen, column) => {
    if (values[column] <= 0) return;
    pen.fillStyle = heatColour(
      Math.max(0, 1 + Math.log(values[column] / most) / Math.log(HEAT_RANGE)),
    );
    pen.fillRect(column, 0, 1, 1);
  });
}

/**
 * A mean number of waiting tasks.
 * @param {number} tasks
 */
export function asTasks(tasks) {
  return tasks && tasks < 0.1 ? tasks.toPrecision(2) : asNumber(tasks);
}

/**
 * @param {number} most
 * @param {(value: number) => string} format
 * @param {string} unit
 */
export function heatLegend(most, format, unit) {
  const steps = 60;
  const values = Array.from({ length: steps + 1 }, (_, i) => HEAT_RANGE ** (i / steps - 1));
  const least = `≤${format(most / HEAT_RANGE)}`;
  return el("span", "key", least, heatStrip(values, 1), `${format(most)} ${unit}`);
}

/**
 * @param {Timeline} timeline
 * @param {TimeWindow} window
 */
export function timeAxis(timeline, { first, last }) {
  const from = first * timeline.step;
  const span = (last + 1 - first) * timeline.step;
  const decade = 10 ** Math.floor(Math.log10(span / TICKS_MAX));
  const gap = decade * ([1, 2, 5].find((n) => span / (n * decade) <= TICKS_MAX) ?? 10);
  const axis = el("div", { class: "axis", "aria-hidden": "true" });
  for (let n = Math.ceil(from / gap); n * gap < from + 0.94 * span; n++) {
    const tick = el("span", {}, asOffset(Math.round(n * gap)));
    tick.style.left = cssPercent((n * gap - from) / span);
    axis.append(tick);
  }
  return axis;
}

/**
 * A box over part of a chart, or false if none of it is in view.
 * @param {string} className
 * @param {number} first
 * @param {number} end
 * @param {{ from: number, to: number }} view in the same unit
 */
export function overlay(className, first, end, { from, to }) {
  if (end < from || first >= to) return false;
  const box = el("div", `overlay ${className}`);
  box.style.left = cssPercent((Math.max(first, from) - from) / (to - from));
  box.style.width = cssPercent((Math.min(end, to) - Math.max(first, from)) / (to - from));
  return box;
}

/**
 * @param {BlindRanges} ranges
 * @param {{ from: number, to: number }} view
 */
export function blindOverlays(ranges, view) {
  return ranges.map(([first, end]) => end > view.from && overlay("blind", first, end, view));
}

export function blindKey() {
  return el("span", "key", el("span", "swatch blind"), "blind spot: waits may be missing");
}

/**
 * @param {LongWait | null} wait
 * @param {Timeline} timeline
 * @param {TimeWindow} view
 */
export function waitOverlay(wait, { step }, { first, last }) {
  const view = { from: first * step, to: (last + 1) * step };
  return wait !== null && overlay("marked", wait.begin, wait.begin + wait.ns, view);
}

/**
 * The column under the pointer, or the nearest.
 * @param {PointerEvent} event
 * @param {Element} plot
 * @param {number} columns
 */
export function columnAt(event, plot, columns) {
  const { left, width } = plot.getBoundingClientRect();
  const column = Math.floor(((event.clientX - left) / width) * columns);
  return Math.max(0, Math.min(columns - 1, column));
}

/**
 * The index of the strip under the pointer, or -1.
 * @param {PointerEvent} event
 * @param {Element} strips
 */
export function stripAt(event, strips) {
  return [...strips.children].findIndex((child) => {
    const { top, bottom } = child.getBoundingClientRect();
    return event.clientY >= top && event.clientY < bottom;
  });
}
