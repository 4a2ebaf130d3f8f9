/** Selects a window of time, by dragging or by keys. */
/** @import { Report, Timeline, TimeWindow } from "./types.js" */
/** @import { TimeSelection } from "./selection.js" */
import { button, el, refill } from "./dom.js";
import { isBlindIn, spanLabel, timeOption, waitsIn } from "./series.js";
import { columnAt, overlay } from "./time_plot.js";
import { asDuration, counted } from "./units.js";

export const BRUSH_KEYS =
  "Keys: Left and Right move the window, with Shift they resize it, + and - zoom, Esc clears it.";

/** @type {Record<string, number>} */
const STEPS_OF_KEY = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10 };

/** @type {Record<string, number>} */
const SCALE_OF_KEY = { "+": 0.5, "=": 0.5, "-": 2 };

/**
 * @param {TimeWindow | null} window
 * @param {number} by
 * @param {boolean} resize move only its end
 * @param {number} steps
 * @returns {TimeWindow}
 */
function nudged(window, by, resize, steps) {
  if (!window) return { first: 0, last: Math.floor(steps / 10) };
  const { first, last } = window;
  const move = Math.max(resize ? first - last : -first, Math.min(steps - 1 - last, by));
  return { first: resize ? first : first + move, last: last + move };
}

/**
 * A window `scale` times as long, about the same middle; null once that is the whole timeline.
 * @param {TimeWindow | null} window
 * @param {number} scale
 * @param {number} steps
 * @returns {TimeWindow | null}
 */
export function scaledWindow(window, scale, steps) {
  const { first, last } = window ?? { first: 0, last: steps - 1 };
  const length = Math.ceil((last + 1 - first) * scale);
  if (length >= steps) return null;
  const start = Math.max(0, Math.min(steps - length, Math.round((first + last + 1 - length) / 2)));
  return { first: start, last: start + length - 1 };
}

/**
 * The selection changes only when a drag ends, since all else is then redrawn.
 * @param {HTMLElement} plot
 * @param {number} steps
 * @param {TimeSelection} selection
 * @param {boolean} zooms whether the plot shows only the window, and not the whole timeline
 */
export function addBrush(plot, steps, selection, zooms) {
  const selected = selection.window;
  const marker = el("div");
  /** @type {{ step: number, x: number } | null} */
  let anchor = null;

  function view() {
    const window = zooms && selected.value;
    return window ? { from: window.first, to: window.last + 1 } : { from: 0, to: steps };
  }

  /** @param {TimeWindow | null} window */
  function mark(window) {
    refill(marker, window && overlay("brush", window.first, window.last + 1, view()));
  }

  /** @param {PointerEvent} event */
  function stepAt(event) {
    const { from, to } = view();
    return from + columnAt(event, plot, to - from);
  }

  /** @param {PointerEvent} event */
  function draggedTo(event) {
    if (!anchor || Math.abs(event.clientX - anchor.x) < 3) return null;
    const step = stepAt(event);
    return { first: Math.min(anchor.step, step), last: Math.max(anchor.step, step) };
  }

  const rest = () => mark(zooms ? null : selected.value);
  plot.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    anchor = { step: stepAt(event), x: event.clientX };
    plot.setPointerCapture(event.pointerId);
  });
  plot.addEventListener("pointermove", (event) => anchor && mark(draggedTo(event)));
  plot.addEventListener("pointerup", (event) => {
    const window = draggedTo(event);
    if (window) selection.select(window, plot);
  });
  plot.addEventListener("lostpointercapture", () => {
    anchor = null;
    rest();
  });
  plot.addEventListener("keydown", (event) => {
    const [by, scale] = [STEPS_OF_KEY[event.key], SCALE_OF_KEY[event.key]];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (by) selection.select(nudged(selected.value, by, event.shiftKey, steps), plot);
    else if (scale) selection.select(scaledWindow(selected.value, scale, steps), plot);
    else if (event.key === "Escape") selection.select(null, plot);
    else return;
    event.preventDefault();
  });
  plot.append(marker);
  selected.follow(rest);
}

/**
 * The bar that stays in view while a window is selected.
 * @param {Report} report
 * @param {Timeline} timeline
 * @param {TimeSelection} selection
 */
export function windowBar(report, timeline, selection) {
  const text = el("div", { role: "status" });
  const clear = button("Clear", () => {
    const origin = selection.origin ?? document.querySelector(".plot");
    selection.select(null, null);
    origin?.focus({ preventScroll: true });
  });
  const bar = el("div", { id: "window" }, text, clear);
  const filters = timeline.hasGaps
    ? "Only the waits in the report's own windows count here. All in this one: "
    : `For all its figures, ${report.filters ? "keep the other filters and " : ""}use `;
  selection.window.follow(() => {
    const window = selection.window.value;
    bar.hidden = !window;
    if (!window) return;
    const { count, total } = waitsIn(timeline.all, window);
    refill(
      text,
      el(
        "span",
        {},
        el("strong", {}, spanLabel(timeline, window.first, window.last + 1)),
        !report.whyEmpty &&
          `: overlapped by ${counted(count, "wait")}, ${asDuration(total)} in all.`,
        isBlindIn(timeline.blind, window.first, window.last + 1) &&
          " It has a blind spot, so waits may be missing.",
      ),
      el("span", {}, filters, el("code", {}, timeOption(timeline, window))),
    );
  });
  return bar;
}
