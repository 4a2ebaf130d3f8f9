/** A table that sorts, searches, and opens a row to its details. */
import { button, el, refill, searchBox } from "./dom.js";
import { asCount } from "./units.js";

const ROWS_AT_FIRST = 12;

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {(item: Item) => number | string | null} value to sort by; null is unknown
 * @property {(item: Item) => Node | string} show called only where the value is known
 * @property {string} [kind] "name" for the one that opens the row; "text" for words, and "minor"
 *   for a figure, that a narrow screen leaves out
 * @property {string} [hint]
 */

/** @template Item */
export class DataTable {
  /** @type {Item[]} */
  #items = [];
  /** @type {Map<Item, HTMLElement>} */
  #opened = new Map();
  #words = "";
  #showsAll = false;
  #descending = true;
  #body = el("tbody");
  #foot = el("p", { class: "hint table-foot", role: "status" });
  #columns;
  #sortedBy;
  #textOf;
  #detailOf;
  #headings;

  /**
   * @param {Column<Item>[]} columns
   * @param {string} sortedBy a column's title
   * @param {(item: Item) => string} textOf what a search looks in
   * @param {(item: Item) => HTMLElement} detailOf
   */
  constructor(columns, sortedBy, textOf, detailOf) {
    this.#columns = columns;
    this.#sortedBy = columns.findIndex((column) => column.title === sortedBy);
    this.#textOf = textOf;
    this.#detailOf = detailOf;
    this.#headings = columns.map((column, index) =>
      el(
        "th",
        { scope: "col", class: column.kind ?? "", title: column.hint ?? "" },
        button(column.title, () => this.#sortBy(index)),
      ),
    );
    this.search = searchBox("Search locks, callers, threads", (words) => {
      this.#words = words;
      this.#render();
    });
    const table = el("table", {}, el("thead", {}, el("tr", {}, ...this.#headings)), this.#body);
    this.element = el("div", {}, el("div", "scroller", table), this.#foot);
  }

  /** @param {Item[]} items */
  setItems(items) {
    this.#items = items;
    this.#render();
  }

  /**
   * Opens an item's row, and brings it into view.
   * @param {Item} item
   */
  reveal(item) {
    this.#words = this.search.value = "";
    this.#showsAll ||= this.#matches().indexOf(item) >= ROWS_AT_FIRST;
    this.#opened.set(item, this.#detailRow(item));
    this.#render();
    this.#opened.get(item)?.previousElementSibling?.querySelector("button")?.focus();
    this.#opened.get(item)?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} index */
  #sortBy(index) {
    const isText = ["name", "text"].includes(this.#columns[index].kind ?? "");
    this.#descending = index === this.#sortedBy ? !this.#descending : !isText;
    this.#sortedBy = index;
    this.#render();
  }

  /** In order, with unknown values last either way. */
  #matches() {
    const words = this.#words.split(/\s+/);
    const { value } = this.#columns[this.#sortedBy];
    const sign = this.#descending ? -1 : 1;
    return this.#items
      .filter((item) => {
        const text = this.#textOf(item).toLowerCase();
        return words.every((word) => text.includes(word));
      })
      .sort((a, b) => {
        const [x, y] = [value(a), value(b)];
        if (x === null || y === null) return Number(x === null) - Number(y === null);
        return sign * (Number(x > y) - Number(x < y));
      });
  }

  /** @param {Item} item */
  #detailRow(item) {
    const colspan = String(this.#columns.length);
    return el("tr", "detail", el("td", { colspan }, this.#detailOf(item)));
  }

  /** @param {Item} item */
  #row(item) {
    const opener = el("button", { type: "button", class: "opener" });
    const row = el("tr", "item");
    for (const { value, show, kind = "" } of this.#columns) {
      const content = value(item) === null ? "-" : show(item);
      if (kind === "name") opener.append(content);
      row.append(el("td", kind, kind === "name" ? opener : content));
    }
    opener.ariaExpanded = String(this.#opened.has(item));
    row.addEventListener("click", (event) => {
      const isCopying = event.detail > 0 && !getSelection()?.isCollapsed;
      if (isCopying && !opener.contains(/** @type {Node} */ (event.target))) return;
      this.#toggle(item, row);
      opener.ariaExpanded = String(this.#opened.has(item));
    });
    return row;
  }

  /**
   * @param {Item} item
   * @param {HTMLElement} row
   */
  #toggle(item, row) {
    this.#opened.get(item)?.remove();
    if (this.#opened.delete(item)) return;
    const detail = this.#detailRow(item);
    this.#opened.set(item, detail);
    row.after(detail);
  }

  #render() {
    const matches = this.#matches();
    const shown = this.#showsAll ? matches : matches.slice(0, ROWS_AT_FIRST);
    const order = this.#descending ? "descending" : "ascending";
    this.#headings.forEach((heading, index) => {
      heading.ariaSort = index === this.#sortedBy ? order : null;
    });
    refill(
      this.#body,
      ...shown.flatMap((item) => [this.#row(item), this.#opened.get(item) ?? null]),
    );
    const showAll = () => {
      this.#showsAll = true;
      this.#render();
      this.#body.querySelectorAll("tr.item")[ROWS_AT_FIRST].querySelector("button")?.focus();
    };
    refill(
      this.#foot,
      matches.length === 0 && "No row matches.",
      shown.length < matches.length && button(`Show all ${asCount(matches.length)}`, showAll),
    );
  }
}
