/** The small charts inside a table. */
/** @import { Division, Waits } from "./types.js" */
import { button, cssPercent, el } from "./dom.js";
import { asCount, asDuration, asPercent, counted, shareOf } from "./units.js";

const PARTS_AT_FIRST = 8;

/**
 * Text over a bar.
 * @param {number} share
 * @param {Node | string} text
 */
export function shareBar(share, text) {
  const bar = el("span", "share-bar", text);
  bar.style.setProperty("--share", cssPercent(share));
  return bar;
}

/**
 * A list that shows its first lines, and the others after a click.
 * @template Part
 * @param {string} className
 * @param {Part[]} parts
 * @param {(part: Part) => HTMLElement} lineOfPart
 * @param {(label: Node | string, parts: Part[]) => HTMLElement} lineOfRest for those parts, and
 *   the ones that the page lacks
 * @param {number} lacking how many the page lacks
 */
export function openingList(className, parts, lineOfPart, lineOfRest, lacking) {
  const list = el("ul", `parts ${className}`, ...parts.slice(0, PARTS_AT_FIRST).map(lineOfPart));
  const rest = parts.slice(PARTS_AT_FIRST);
  const last = lacking ? [lineOfRest(`${asCount(lacking)} more, not in this page`, [])] : [];
  if (!rest.length) {
    list.append(...last);
    return list;
  }
  const open = () => {
    const lines = rest.map(lineOfPart);
    list.lastChild?.replaceWith(...lines, ...last);
    list.classList.add("opened");
    lines[0].tabIndex = -1;
    lines[0].focus();
  };
  list.append(lineOfRest(button(`${asCount(rest.length + lacking)} more`, open, "link"), rest));
  return list;
}

/** @param {Division} division */
export function divisionList({ parts, more, moreNs }) {
  /** @param {Division["parts"]} some */
  const withRest = (some) => some.reduce((sum, [, , ns]) => sum + ns, moreNs);
  const total = withRest(parts);
  /**
   * @param {Node | string} label
   * @param {number} ns
   * @param {Record<string, string>} attributes
   */
  const line = (label, ns, attributes) =>
    el(
      "li",
      attributes,
      shareBar(shareOf(ns, total), label),
      el("span", "amount", asDuration(ns)),
      el("span", "amount dim", asPercent(shareOf(ns, total))),
    );
  return openingList(
    "",
    parts,
    ([label, count, ns]) =>
      line(label ?? "unknown", ns, {
        title: count === null ? "" : counted(count, "wait"),
        class: label === null ? "dim" : "",
      }),
    (label, rest) => line(label, withRest(rest), { class: "dim" }),
    more,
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
  const lines = powers.map((power) => {
    const count = counts.get(power) ?? 0;
    const bar = el("span", count ? "bar" : "");
    bar.style.width = cssPercent(count / most);
    return el(
      "li",
      {},
      el(
        "span",
        "amount dim",
        `${asDuration(power ? 2 ** power : 0)} to ${asDuration(2 ** (power + 1))}`,
      ),
      el("span", {}, bar),
      el("span", count ? "amount" : "amount dim", asCount(count)),
    );
  });
  return el("ol", "histogram", ...lines);
}
