/** The small charts inside a table. */
/** @import { Division, Waits } from "./types.js" */
import { cssPercent, el } from "./dom.js";
import { asCount, asDuration, asPercent, counted, shareOf } from "./units.js";

/**
 * Text over a bar.
 * @param {number} share
 * @param {string} text
 */
export function shareBar(share, text) {
  const bar = el("span", "share-bar", text);
  bar.style.setProperty("--share", cssPercent(share));
  return bar;
}

/**
 * @param {Division} division
 * @param {number} total
 */
export function divisionList({ parts, more, moreNs }, total) {
  /**
   * @param {string} label
   * @param {number} ns
   * @param {string} title
   * @param {boolean} named
   */
  const line = (label, ns, title, named) =>
    el(
      "li",
      { title, class: named ? "" : "dim" },
      shareBar(shareOf(ns, total), label),
      el("span", "amount", asDuration(ns)),
      el("span", "amount dim", asPercent(shareOf(ns, total))),
    );
  return el(
    "ul",
    "parts",
    ...parts.map(([label, count, ns]) =>
      line(label ?? "unknown", ns, counted(count, "wait"), label !== null),
    ),
    more > 0 && line(`${asCount(more)} more`, moreNs, "", false),
  );
}

/**
 * The powers of two from the shortest wait to the longest.
 * @param {Waits[]} rows
 */
export function powersOf(rows) {
  const powers = rows.flatMap((row) => row.histogram.map(([power]) => power));
  const least = Math.min(...powers);
  return Array.from({ length: Math.max(...powers) - least + 1 }, (_, i) => least + i);
}

/**
 * @param {Waits} row
 * @param {number[]} powers
 */
export function histogramChart(row, powers) {
  const counts = new Map(row.histogram);
  const most = Math.max(...counts.values());
  const labelEvery = Math.ceil(powers.length / 5);
  const bars = powers.map((power, index) => {
    const count = counts.get(power) ?? 0;
    const from = asDuration(power ? 2 ** power : 0);
    const title = `${from} to ${asDuration(2 ** (power + 1))}: ${counted(count, "wait")}`;
    const bar = el("span", count ? "bar" : "");
    bar.style.height = cssPercent(count / most);
    return el(
      "li",
      { title, "aria-label": title },
      bar,
      index % labelEvery === 0 && el("span", "tick", from),
    );
  });
  return el("ol", "histogram", ...bars);
}
