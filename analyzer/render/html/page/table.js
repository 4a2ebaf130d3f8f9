/** A table that sorts, searches, and opens a row to its details. */
/** @import { Child } from "./dom.js" */
import { button, el, refill, searchBox } from "./dom.js";
import { asCount } from "./units.js";

const ROWS_AT_FIRST = 12;

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {(item: Item) => number | string | null} value to sort by; null is unknown
 * @property {(item: Item) => Node | string} show called only where the value is known
 * @property {string} [kind] "name" for the one that opens the row, and "text" for other words
 * @property {string} [hint]
 */

/**
 * @template Item
 * @typedef {object} TableOptions
 * @property {Column<Item>[]} columns
 * @property {string} [sortedBy] a column's title; without it, the items start in their own order
 * @property {number} [rowsAtFirst]
 * @property {(item: Item) => string[]} [termsOf] what a search looks in; the first is the name
 * @property {() => boolean} [lacksTerms] whether some were left out of the page
 * @property {(item: Item) => HTMLElement} [detailOf] what a click opens
 * @property {(item: Item) => void} [activate] what a click does instead
 * @property {(item: Item) => Child} [noteOf] what is always under the row
 * @property {(item: Item) => boolean} [isPinned] it never waits for "Show all"
 * @property {(item: Item) => boolean} [isLast] it comes after the others in the first order
 */

/** @template Item */
export class DataTable {
  /** @type {Item[]} */
  #items = [];
  /** @type {Map<Item, HTMLElement>} */
  #opened = new Map();
  /** @type {Map<Item, HTMLElement>} */
  #openers = new Map();
  /** @type {string[]} */
  #words = [];
  #showsAll = false;
  #descending = true;
  #table = el("table", "data");
  #foot = el("p", { class: "hint table-foot", role: "status" });
  #options;
  #firstSortedBy;
  #sortedBy;
  #headings;
  #head;

  /** @param {TableOptions<Item>} options */
  constructor(options) {
    this.#options = options;
    this.#firstSortedBy = options.columns.findIndex(({ title }) => title === options.sortedBy);
    this.#sortedBy = this.#firstSortedBy;
    this.#headings = options.columns.map((column, index) =>
      el(
        "th",
        { scope: "col", class: column.kind ?? "", title: column.hint ?? "" },
        button(column.title, () => this.#sortBy(index)),
      ),
    );
    this.search = searchBox("Search locks, functions, tasks", (words) => {
      this.#words = words.split(/\s+/).filter(Boolean);
      this.#render();
    });
    this.#head = el("thead", {}, el("tr", {}, ...this.#headings));
    this.#table.append(this.#head);
    this.element = el("div", {}, el("div", "scroller", this.#table), this.#foot);
  }

  /** @param {Item[]} items */
  setItems(items) {
    this.#items = items;
    this.#render();
  }

  /** @param {Item} item */
  open(item) {
    this.#opened.set(item, this.#detailRow(item));
    this.#render();
  }

  /**
   * Opens an item's row, and brings it into view.
   * @param {Item} item
   */
  reveal(item) {
    this.search.value = "";
    this.#words = [];
    this.open(item);
    this.#openers.get(item)?.focus();
    this.#opened.get(item)?.scrollIntoView({ block: "nearest" });
  }

  /**
   * A second click turns the order round. A third restores the items' own, if they began in it.
   * @param {number} index
   */
  #sortBy(index) {
    const fallsFirst = !["name", "text"].includes(this.#options.columns[index].kind ?? "");
    const isAgain = index === this.#sortedBy;
    const restores = isAgain && this.#descending !== fallsFirst && this.#firstSortedBy < 0;
    this.#descending = isAgain ? !this.#descending : fallsFirst;
    this.#sortedBy = restores ? -1 : index;
    this.#render();
  }

  /**
   * The term in which each word of the search is first found, or null if one is in none.
   * @param {Item} item
   */
  #hits(item) {
    const terms = this.#words.length ? (this.#options.termsOf?.(item) ?? []) : [];
    const hits = this.#words.map((word) => terms.find((term) => term.toLowerCase().includes(word)));
    return hits.includes(undefined) ? null : [...new Set(hits)].filter((hit) => hit !== terms[0]);
  }

  /** The rows whose own names have the words come before those that have them further in. */
  #matches() {
    const hits = new Map(this.#items.map((item) => [item, this.#hits(item)?.length]));
    const matches = this.#sorted(this.#items.filter((item) => hits.get(item) !== undefined));
    return matches.sort((a, b) => (hits.get(a) ?? 0) - (hits.get(b) ?? 0));
  }

  /**
   * In place, with unknown values last either way.
   * @param {Item[]} matches
   */
  #sorted(matches) {
    if (this.#sortedBy < 0) return matches;
    const { columns, isLast } = this.#options;
    const { value } = columns[this.#sortedBy];
    const sign = this.#descending ? -1 : 1;
    matches.sort((a, b) => {
      const [x, y] = [value(a), value(b)];
      if (x === null || y === null) return Number(x === null) - Number(y === null);
      return sign * (Number(x > y) - Number(x < y));
    });
    if (isLast && this.#sortedBy === this.#firstSortedBy && this.#descending)
      matches.sort((a, b) => Number(isLast(a)) - Number(isLast(b)));
    return matches;
  }

  /**
   * @param {string} className
   * @param {...Child} content
   */
  #wideRow(className, ...content) {
    const colspan = String(this.#options.columns.length);
    return el("tr", className, el("td", { colspan }, el("div", {}, ...content)));
  }

  /** @param {Item} item */
  #detailRow(item) {
    return this.#wideRow("detail", this.#options.detailOf?.(item) ?? null);
  }

  /** @param {Item} item */
  #noteRow(item) {
    const note = this.#options.noteOf?.(item) ?? false;
    const hits = this.#hits(item) ?? [];
    const found = hits.length > 0 && el("p", "found", `Found in: ${hits.join(", ")}`);
    return (note || found) && this.#wideRow("note", found, note);
  }

  /** @param {Item} item */
  #rowGroup(item) {
    const { columns, activate } = this.#options;
    const opener = el("button", { type: "button", class: activate ? "link" : "opener" });
    const row = el("tr", "item");
    const group = el("tbody", {}, row, this.#noteRow(item), this.#opened.get(item) ?? null);
    for (const { title, value, show, kind = "" } of columns) {
      const content = value(item) === null ? "-" : show(item);
      if (kind === "name") opener.append(content);
      row.append(
        el("td", { class: kind, "data-title": title }, kind === "name" ? opener : content),
      );
    }
    if (!activate) opener.ariaExpanded = String(this.#opened.has(item));
    this.#openers.set(item, opener);
    row.addEventListener("click", (event) => {
      const isCopying = event.detail > 0 && !getSelection()?.isCollapsed;
      if (isCopying && !opener.contains(/** @type {Node} */ (event.target))) return;
      if (activate) activate(item);
      else opener.ariaExpanded = String(this.#toggle(item, group));
    });
    return group;
  }

  /**
   * @param {Item} item
   * @param {HTMLElement} group
   * @returns {boolean} whether it is open now
   */
  #toggle(item, group) {
    this.#opened.get(item)?.remove();
    if (this.#opened.delete(item)) return false;
    const detail = this.#detailRow(item);
    this.#opened.set(item, detail);
    group.append(detail);
    return true;
  }

  #render() {
    const { rowsAtFirst = ROWS_AT_FIRST, isPinned, lacksTerms } = this.#options;
    const matches = this.#matches();
    const shown = matches.filter(
      (item, index) =>
        this.#showsAll || index < rowsAtFirst || isPinned?.(item) || this.#opened.has(item),
    );
    const order = this.#descending ? "descending" : "ascending";
    this.#headings.forEach((heading, index) => {
      heading.ariaSort = index === this.#sortedBy ? order : null;
    });
    this.#openers.clear();
    while (this.#head.nextSibling) this.#head.nextSibling.remove();
    this.#table.append(...shown.map((item) => this.#rowGroup(item)));
    const showAll = () => {
      const [next] = matches.filter((item) => !this.#openers.has(item));
      this.#showsAll = true;
      this.#render();
      this.#openers.get(next)?.focus();
    };
    refill(
      this.#foot,
      matches.length === 0 && "No row matches.",
      shown.length < matches.length && button(`Show all ${asCount(matches.length)}`, showAll),
      this.#words.length > 0 &&
        (lacksTerms?.() ?? false) &&
        " The page has no room for every row, function and task, so the search may miss some.",
    );
  }
}
