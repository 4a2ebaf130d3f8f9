/** What the reader has picked on the report's timeline: a window, and one wait in it. */
/** @import { LongWait, Timeline, TimeWindow } from "./types.js" */
import { keptStore } from "./store.js";

/** @param {LongWait | null | undefined} wait */
function keyOfWait(wait) {
  return wait ? `${wait.begin}_${wait.ns}` : "";
}

export class TimeSelection {
  #timeline;

  /**
   * Where the focus goes when the button that clears the window vanishes.
   * @type {HTMLElement | null}
   */
  origin = null;

  /** @param {Timeline | null} timeline */
  constructor(timeline) {
    const { steps = 0, longest = [], classes = [], locks = [] } = timeline ?? {};
    const waits = [...longest, ...[...classes, ...locks].flatMap((series) => series.longest ?? [])];
    this.#timeline = timeline;
    this.window = keptStore(
      "window",
      (text) => {
        const [first, last] = /^\d+-\d+$/.test(text) ? text.split("-").map(Number) : [1, 0];
        return first <= last && last < steps ? { first, last } : null;
      },
      (window) => (window ? `${window.first}-${window.last}` : ""),
    );
    this.wait = keptStore(
      "wait",
      (text) => waits.find((wait) => keyOfWait(wait) === text) ?? null,
      keyOfWait,
    );
  }

  /**
   * @param {TimeWindow | null} window null also unmarks the wait
   * @param {HTMLElement | null} origin the chart or button that asks for it
   */
  select(window, origin) {
    this.origin = origin;
    if (!window) this.wait.set(null);
    this.window.set(window);
  }

  /**
   * Marks a wait, in a window of the steps that it covers and one more on each side.
   * @param {LongWait} wait
   */
  mark(wait) {
    if (!this.#timeline) return;
    const { step, steps } = this.#timeline;
    const first = Math.max(0, Math.floor(wait.begin / step) - 1);
    const last = Math.min(steps - 1, Math.floor((wait.begin + wait.ns) / step) + 1);
    this.select({ first, last }, null);
    this.wait.set(wait);
  }
}
