/** The report's table of classes or locks, for the whole capture or a window of it. */
/** @import { LongWait, Report, Row, TimeWindow } from "./types.js" */
/** @import { Column } from "./table.js" */
/** @import { FlameGraph } from "./flame_graph.js" */
/** @import { Store } from "./store.js" */
import { shareBar } from "./bars.js";
import { button, choice, el, section } from "./dom.js";
import { waitSummary } from "./long_waits.js";
import { rowDetail, rowTerms } from "./row_detail.js";
import { waitsIn } from "./series.js";
import { DataTable } from "./table.js";
import { asCount, asDuration, asPercent, shareOf } from "./units.js";

/** @typedef {"classes" | "locks"} Grouping */
/** @typedef {"count" | "total" | "share" | "mean" | "p50" | "p99" | "max"} Figure */
/** @typedef {Partial<Record<Figure, number>>} Figures */

/** @type {[Grouping, string][]} */
const GROUPINGS = [
  ["classes", "By class"],
  ["locks", "By lock"],
];

/**
 * A row's name as the text report has it, and what else tells it apart.
 * @param {Row} row
 */
export function rowName({ name, address, maybeIdle }) {
  const asides = [
    address !== null && !name.includes(address) && address,
    maybeIdle && "role unknown, so perhaps idle",
  ];
  const aside = asides.filter(Boolean).join(", ");
  return el("span", "lock-name", name, aside !== "" && el("span", "aside", ` ${aside}`));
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
    const { count: all, total } = waitsIn(series, window);
    // A wait for the spinlock inside a lock counts only where the class has no other.
    const count = all - (series.inner ? waitsIn(series.inner, window).count : 0) || all;
    const mean = Math.floor(shareOf(total, count));
    if (count) figures.set(row, { count, total, mean, share: shareOf(total, whole) });
  });
  return figures;
}

/**
 * @param {(row: Row) => Figures | undefined} figuresOf
 * @returns {Column<Row>[]}
 */
function lockColumns(figuresOf) {
  /**
   * @param {Figure} title
   * @param {(value: number) => Node | string} format
   * @param {string} hint
   * @returns {Column<Row>}
   */
  const figure = (title, format, hint) => ({
    title,
    hint,
    value: (row) => figuresOf(row)?.[title] ?? null,
    show: (row) => format(figuresOf(row)?.[title] ?? 0),
  });
  return [
    {
      title: "lock",
      kind: "name",
      value: (row) => row.name.toLowerCase(),
      show: rowName,
    },
    { title: "type", kind: "text", value: (row) => row.type, show: (row) => row.type ?? "" },
    figure("count", asCount, "Completed waits"),
    figure("total", asDuration, "The sum of their lengths"),
    figure("share", (share) => shareBar(share, asPercent(share)), "Of all time waited"),
    figure("mean", asDuration, "The mean wait"),
    figure("p50", asDuration, "The median wait, within 1.6%"),
    figure("p99", asDuration, "The 99th percentile, within 1.6%"),
    figure("max", asDuration, "The longest wait"),
  ];
}

/**
 * @param {Report} report
 * @param {Store<Grouping>} grouping
 * @param {Store<TimeWindow | null>} selected
 * @param {FlameGraph | null} flame
 * @param {(wait: LongWait) => void} showWait
 */
export function lockTable(report, grouping, selected, flame, showWait) {
  const { timeline } = report;
  /** @type {Map<Row, Figures>} */
  let figures = new Map();

  /** @param {Row} row */
  function detailOf(row) {
    const series = timeline?.[grouping.value][report[grouping.value].rows.indexOf(row)];
    const wait = series?.longest;
    const root = report.classes.rows.find((each) => each.class === row.class)?.root ?? row.class;
    const link =
      timeline && wait && button(waitSummary(timeline, wait), () => showWait(wait), "link");
    return el(
      "div",
      {},
      el("p", "hint only-in-window", "These details are of the whole capture, not the window."),
      ...rowDetail(row, link ? el("p", "longest", "Longest: ", link) : null),
      flame && button("Show its class in the flame graph", () => flame.showClass(root)),
    );
  }

  const isCut = () => report[grouping.value].rows.length < report[grouping.value].count;
  const table = new DataTable({
    columns: lockColumns((row) => figures.get(row)),
    sortedBy: "total",
    termsOf: (row) => rowTerms(row, report[grouping.value]),
    lacksTerms: () => isCut() || report[grouping.value].isCut,
    isLast: (row) => row.maybeIdle,
    detailOf,
  });
  const control = choice("Rows", GROUPINGS, grouping);
  const caption = el("p", "hint");
  const element = section("locks", "Locks", [control, table.search], caption, table.element);

  function update() {
    const { count, rows } = report[grouping.value];
    figures = figuresOfRows(report, grouping.value, selected.value);
    table.setItems([...figures.keys()]);
    element.classList.toggle("in-window", selected.value !== null);
    caption.hidden = !isCut();
    caption.textContent = `The ${rows.length} heaviest of ${asCount(count)} ${grouping.value}.`;
  }

  grouping.follow(update, selected);
  for (const heaviest of report[grouping.value].rows.slice(0, 1)) table.open(heaviest);
  return { element, reveal: (/** @type {Row} */ row) => table.reveal(row) };
}
