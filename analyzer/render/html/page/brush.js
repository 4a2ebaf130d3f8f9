/** Selects a window of time, by dragging or by keys. */
/** @import { Report, Timeline, TimeWindow } from "./types.js" */
/** @import { Store } from "./store.js" */
import { button, cssPercent, el, refill } from "./dom.js";
import { spanLabel, timeOption, waitsIn } from "./series.js";
import { columnAt } from "./time_plot.js";
import { asDuration, counted } from "./units.js";

/** @type {Record<string, number>} */
const STEPS_OF_KEY = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10 };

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
 * The store changes only when a drag ends, since all else is then redrawn.
 * @param {HTMLElement} plot
 * @param {number} steps
 * @param {Store<TimeWindow | null>} selected
 */
export function addBrush(plot, steps, selected) {
  const marker = el("div", "brush");
  /** @type {{ step: number, x: number } | null} */
  let anchor = null;

  /** @param {TimeWindow | null} window */
  function mark(window) {
    marker.hidden = !window;
    if (!window) return;
    marker.style.left = cssPercent(window.first / steps);
    marker.style.width = cssPercent((window.last + 1 - window.first) / steps);
  }

  /** @param {PointerEvent} event */
  function draggedTo(event) {
    if (!anchor || Math.abs(event.clientX - anchor.x) < 3) return null;
    const step = columnAt(event, plot, steps);
    return { first: Math.min(anchor.step, step), last: Math.max(anchor.step, step) };
  }

  plot.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    anchor = { step: columnAt(event, plot, steps), x: event.clientX };
    plot.setPointerCapture(event.pointerId);
  });
  plot.addEventListener("pointermove", (event) => anchor && mark(draggedTo(event)));
  plot.addEventListener("pointerup", (event) => anchor && selected.set(draggedTo(event)));
  plot.addEventListener("lostpointercapture", () => {
    anchor = null;
    mark(selected.value);
  });
  plot.addEventListener("keydown", (event) => {
    const by = STEPS_OF_KEY[event.key];
    if (event.altKey || (!by && event.key !== "Escape")) return;
    event.preventDefault();
    selected.set(by ? nudged(selected.value, by, event.shiftKey, steps) : null);
  });
  plot.append(marker);
  selected.follow(() => mark(selected.value));
}

/**
 * The bar that stays in view while a window is selected.
 * @param {Report} report
 * @param {Timeline} timeline
 * @param {Store<TimeWindow | null>} selected
 */
export function windowBar(report, timeline, selected) {
  const bar = el("div", { id: "window", role: "status" });
  const filters = timeline.hasGaps
    ? "Only the waits in the report's own windows count here. All in this one: "
    : `For all its figures, ${report.filtered ? "keep the other filters and " : ""}use `;
  selected.follow(() => {
    const window = selected.value;
    bar.hidden = !window;
    if (!window) return;
    const { count, total } = waitsIn(timeline.all, window);
    refill(
      bar,
      el(
        "span",
        {},
        el("strong", {}, spanLabel(timeline, window.first, window.last + 1)),
        `: overlapped by ${counted(count, "wait")}, ${asDuration(total)} in all.`,
      ),
      el("span", {}, filters, el("code", {}, timeOption(timeline, window))),
      button("Clear", () => selected.set(null)),
    );
  });
  return bar;
}
