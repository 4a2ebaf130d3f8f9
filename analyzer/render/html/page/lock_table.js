/** The report's table of classes or locks, for the whole capture or a window of it. */
/** @import { Report, Row, TimeWindow } from "./types.js" */
/** @import { Column } from "./table.js" */
/** @import { FlameGraph } from "./flame_graph.js" */
/** @import { Store } from "./store.js" */
import { shareBar } from "./bars.js";
import { button, el, section } from "./dom.js";
import { rowDetail, rowText } from "./row_detail.js";
import { waitsIn } from "./series.js";
import { DataTable } from "./table.js";
import { asCount, asDuration, asPercent, shareOf } from "./units.js";

/** @typedef {"classes" | "locks"} Grouping */
/** @typedef {"count" | "total" | "share" | "mean" | "p50" | "p99" | "max"} Figure */
/** @typedef {Partial<Record<Figure, number>>} Figures */

/**
 * A lock's name, with its address or the number of locks that it stands for.
 * @param {Row} row
 * @param {Grouping} grouping
 */
export function rowName(row, grouping) {
  const many = row.locks > 1 ? `×${asCount(row.locks)}` : null;
  const aside = grouping === "locks" ? row.address : many;
  const isNew = aside !== null && !row.name.includes(aside);
  return el("span", "lock-name", row.name, isNew && el("span", "aside", ` ${aside}`));
}

/**
 * The figures of each row that has waits in the window, or may have.
 * @param {Report} report
 * @param {Grouping} grouping
 * @param {TimeWindow | null} window
 * @returns {Map<Row, Figures>}
 */
function figuresOfRows(report, grouping, window) {
  const { timeline } = report;
  const { rows } = report[grouping];
  if (!window || !timeline) {
    const whole = report.total.wait_total_ns;
    return new Map(rows.map((row) => [row, { ...row, share: shareOf(row.total, whole) }]));
  }
  const whole = waitsIn(timeline.all, window).total;
  /** @type {Map<Row, Figures>} */
  const figures = new Map();
  rows.forEach((row, index) => {
    const series = timeline[grouping][index];
    if (!series) {
      figures.set(row, {});
      return;
    }
    const { count, total } = waitsIn(series, window);
    const mean = Math.floor(shareOf(total, count));
    if (count) figures.set(row, { count, total, mean, share: shareOf(total, whole) });
  });
  return figures;
}

/**
 * @param {Store<Grouping>} grouping
 * @param {(row: Row) => Figures | undefined} figuresOf
 * @returns {Column<Row>[]}
 */
function lockColumns(grouping, figuresOf) {
  /**
   * @param {Figure} title
   * @param {(value: number) => Node | string} format
   * @param {string} hint
   * @param {string} [kind]
   * @returns {Column<Row>}
   */
  const figure = (title, format, hint, kind) => ({
    title,
    hint,
    kind,
    value: (row) => figuresOf(row)?.[title] ?? null,
    show: (row) => format(figuresOf(row)?.[title] ?? 0),
  });
  return [
    {
      title: "lock",
      kind: "name",
      value: (row) => row.name.toLowerCase(),
      show: (row) => rowName(row, grouping.value),
    },
    { title: "type", kind: "text", value: (row) => row.type, show: (row) => row.type ?? "" },
    figure("count", asCount, "Completed waits"),
    figure("total", asDuration, "The sum of their lengths"),
    figure("share", (share) => shareBar(share, asPercent(share)), "Of all time waited"),
    figure("mean", asDuration, "The mean wait", "minor"),
    figure("p50", asDuration, "The median wait, within 1.6%", "minor"),
    figure("p99", asDuration, "The 99th percentile, within 1.6%", "minor"),
    figure("max", asDuration, "The longest wait", "minor"),
  ];
}

/**
 * @param {Report} report
 * @param {Store<Grouping>} grouping
 * @param {Store<TimeWindow | null>} selected
 * @param {HTMLElement} control which chooses the grouping
 * @param {FlameGraph | null} flame
 */
export function lockTable(report, grouping, selected, control, flame) {
  /** @type {Map<Row, Figures>} */
  let figures = new Map();
  const columns = lockColumns(grouping, (row) => figures.get(row));
  const table = new DataTable(columns, "total", rowText, (row) =>
    el(
      "div",
      {},
      el("p", "hint only-in-window", "These details are of the whole capture, not the window."),
      rowDetail(row),
      flame && button("Show its class in the flame graph", () => flame.showClass(row.class)),
    ),
  );
  const caption = el("p", "hint");
  const element = section("locks", "Locks", [control, table.search], caption, table.element);

  function update() {
    const { count, rows } = report[grouping.value];
    figures = figuresOfRows(report, grouping.value, selected.value);
    table.setItems([...figures.keys()]);
    element.classList.toggle("in-window", selected.value !== null);
    caption.hidden = rows.length === count;
    caption.textContent = `The ${rows.length} heaviest of ${asCount(count)} ${grouping.value}.`;
  }

  grouping.follow(update, selected);
  return { element, reveal: (/** @type {Row} */ row) => table.reveal(row) };
}
