/** Figures for a window of time. */
/** @import { BlindRanges, Series, Timeline, TimeWindow } from "./types.js" */
import { asOffset, asTimestamp } from "./units.js";

/**
 * The waits that overlap a window, each with its whole length, as --time selects them.
 * @param {Pick<Series, "begun" | "carried">} series
 * @param {TimeWindow} window
 */
export function waitsIn({ begun, carried }, { first, last }) {
  const sum = { count: 0, total: 0 };
  /**
   * @param {number[]} triples
   * @param {number} lastStep
   */
  const add = (triples, lastStep) => {
    for (let i = 0; i < triples.length; i += 3) {
      if (triples[i] < first || triples[i] > lastStep) continue;
      sum.count += triples[i + 1];
      sum.total += triples[i + 2];
    }
  };
  add(carried, first);
  add(begun, last);
  return sum;
}

/**
 * The time from the start of the timeline to that of a step, or to its end.
 * @param {Timeline} timeline
 * @param {number} step may be a fraction
 */
export function offsetOf(timeline, step) {
  const span = Number(BigInt(timeline.last) - BigInt(timeline.first));
  return Math.min(Math.round(step * timeline.step), span);
}

/**
 * @param {Timeline} timeline
 * @param {number} from a step, which may be a fraction
 * @param {number} to
 */
export function spanLabel(timeline, from, to) {
  return [from, to].map((step) => timeLabel(timeline, offsetOf(timeline, step))).join(" to ");
}

/**
 * A time from the start of the timeline, to a tenth of a step, which is the finest that it draws.
 * @param {Timeline} timeline
 * @param {number} ns
 */
export function timeLabel({ step }, ns) {
  const grain = 10 ** Math.floor(Math.log10(step / 10));
  return asOffset(Math.round(ns / grain) * grain);
}

/**
 * @param {BlindRanges} ranges
 * @param {number} from
 * @param {number} to the end, which is not included
 */
export function isBlindIn(ranges, from, to) {
  return ranges.some(([first, end]) => first < to && end > from);
}

/**
 * @param {Timeline} timeline
 * @param {TimeWindow} window
 */
export function timeOption(timeline, { first, last }) {
  /** @param {number} step */
  const startOf = (step) => BigInt(timeline.first) + BigInt(step) * BigInt(timeline.step);
  const stop = last + 1 === timeline.steps ? BigInt(timeline.last) : startOf(last + 1) - 1n;
  return `--time ${asTimestamp(startOf(first))},${asTimestamp(stop)}`;
}
