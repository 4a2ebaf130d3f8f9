/** A flame graph that hangs from its root, and zooms by pointer or keys. */
/** @import { FlamePath, Frame } from "./flame_tree.js" */
import { button, choice, cssPercent, el, refill, searchBox } from "./dom.js";
import { childrenOf, frameTree, lineOf, matchingFrames, sumOfFrames } from "./flame_tree.js";
import { Store } from "./store.js";
import { addTooltip, hideTooltip } from "./tooltip.js";
import { counted, shareOf } from "./units.js";

const NARROWEST_SHARE = 0.001;
const NARROWEST_NAMED = 0.02;

/** A sliver that hangs lower than this would only add empty space; zooming shows the rest. */
const NARROW_DEPTH_MAX = 14;

/** @type {["inner" | "outer", string][]} */
const FRAME_ORDERS = [
  ["inner", "Innermost first"],
  ["outer", "Outermost first"],
];

/**
 * @typedef {object} FlameStyle
 * @property {(frame: Frame) => string} colour in CSS; "" leaves it grey
 * @property {(frame: Frame, root: Frame) => string} describe
 */

export class FlameGraph {
  /** @type {FlamePath[]} */
  #paths = [];
  /** @type {Map<Frame, HTMLElement>} */
  #boxes = new Map();
  /** @type {WeakMap<EventTarget, Frame>} */
  #frames = new WeakMap();
  #outermostFirst = false;
  #words = "";
  #root = frameTree([], false);
  #zoomed = this.#root;
  #graph = el("div", { class: "flame", role: "group", "aria-label": "Flame graph" });
  #status = el("p", { class: "hint flame-status", role: "status" });
  #next = button("Next match", () => this.#zoomToNextMatch());
  #style;

  /** @param {FlameStyle} style */
  constructor(style) {
    this.#style = style;
    const order = new Store(/** @type {"inner" | "outer"} */ ("inner"));
    const search = searchBox("Highlight functions", (words) => {
      this.#words = words;
      this.#render();
    });
    search.addEventListener("keydown", ({ key }) => key === "Enter" && this.#zoomToNextMatch());
    this.controls = [choice("Order of frames", FRAME_ORDERS, order), search, this.#next];
    order.follow(() => {
      this.#outermostFirst = order.value === "outer";
      this.setPaths(this.#paths);
    });
    this.element = el("div", {}, this.#status, this.#graph);
    this.#graph.addEventListener("click", (event) => this.#zoom(this.#frameOf(event)));
    this.#graph.addEventListener("keydown", (event) => this.#onKey(event));
    addTooltip(this.#graph, (event) => {
      const frame = this.#frameOf(event);
      return frame ? [frame.name, style.describe(frame, this.#root)] : null;
    });
  }

  /**
   * Keeps as much of the zoom as the new paths allow.
   * @param {FlamePath[]} paths
   */
  setPaths(paths) {
    const names = lineOf(this.#zoomed).map((frame) => frame.name);
    this.#paths = paths;
    this.#zoomed = this.#root = frameTree(paths, this.#outermostFirst);
    for (const name of names.slice(1)) {
      const child = this.#zoomed.children.get(name);
      if (!child) break;
      this.#zoomed = child;
    }
    this.#render();
  }

  /** @param {string} lockClass */
  showClass(lockClass) {
    this.#zoom(this.#root.children.get(lockClass) ?? this.#root);
    this.element.scrollIntoView({ block: "center" });
  }

  /** @param {Event} event */
  #frameOf(event) {
    return event.target ? this.#frames.get(event.target) : undefined;
  }

  /** @param {Frame | undefined} frame */
  #zoom(frame) {
    if (!frame) return;
    this.#zoomed = frame;
    hideTooltip();
    this.#render();
    this.#focus(frame);
  }

  /**
   * Only one box is a tab stop; the arrows go from there.
   * @param {Frame | null | undefined} frame
   */
  #focus(frame) {
    const box = frame && this.#boxes.get(frame);
    if (!box) return;
    for (const other of this.#boxes.values()) other.tabIndex = other === box ? 0 : -1;
    box.focus();
    if (!this.#words) this.#status.textContent = box.ariaLabel;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const frame = this.#frameOf(event);
    if (!frame || event.altKey) return;
    const level = [...this.#boxes.keys()].filter(({ depth }) => depth === frame.depth);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowUp: () => this.#focus(frame.parent),
      ArrowDown: () => this.#focus(childrenOf(frame).find((child) => this.#boxes.has(child))),
      ArrowLeft: () => this.#focus(level[level.indexOf(frame) - 1]),
      ArrowRight: () => this.#focus(level[level.indexOf(frame) + 1]),
      Escape: () => this.#zoom(this.#root),
    };
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** @param {Frame} frame */
  #matches(frame) {
    return this.#words !== "" && frame.depth > 0 && frame.name.toLowerCase().includes(this.#words);
  }

  /** Widest first, and however narrow. */
  #allMatches() {
    const all = matchingFrames(this.#root, (frame) => this.#matches(frame));
    return all.sort((a, b) => b.size - a.size);
  }

  /** It leaves the focus where it is, so that the reader can go on to the next. */
  #zoomToNextMatch() {
    const all = this.#allMatches();
    if (!all.length) return;
    this.#zoomed = all[(all.indexOf(this.#zoomed) + 1) % all.length];
    this.#render();
  }

  #describeMatches() {
    const [all, zoomed, { describe }] = [this.#allMatches(), this.#zoomed, this.#style];
    if (!all.length) return "No frame matches.";
    const rank = all.indexOf(zoomed) + 1;
    if (rank) return `Match ${rank} of ${all.length}: ${describe(zoomed, this.#root)}.`;
    const inView = lineOf(zoomed).some((frame) => this.#matches(frame))
      ? [zoomed]
      : matchingFrames(zoomed, (frame) => this.#matches(frame));
    const unseen = all.filter((frame) => !this.#boxes.has(frame)).length;
    return (
      `Stacks that match${zoomed.depth ? ` under ${zoomed.name}` : ""}: ` +
      `${describe(sumOfFrames(inView), zoomed)}.` +
      (unseen ? ` Too narrow to draw, or out of view: ${counted(unseen, "match", "matches")}.` : "")
    );
  }

  /**
   * @param {Frame} frame
   * @param {number} left
   * @param {number} width
   */
  #addBox(frame, left, width) {
    const label = `${frame.name}: ${this.#style.describe(frame, this.#root)}`;
    const box = el("button", { type: "button", "aria-label": label });
    box.textContent = width < NARROWEST_NAMED ? "" : frame.name;
    box.tabIndex = frame === this.#zoomed ? 0 : -1;
    box.classList.toggle("above", frame.depth < this.#zoomed.depth);
    box.classList.toggle("class", frame.depth === 1);
    box.classList.toggle("match", this.#matches(frame));
    box.style.left = cssPercent(left);
    box.style.width = cssPercent(width);
    box.style.setProperty("--depth", String(frame.depth));
    box.style.setProperty("--colour", this.#style.colour(frame));
    this.#boxes.set(frame, box);
    this.#frames.set(box, frame);
  }

  /**
   * @param {Frame} frame
   * @param {number} left
   */
  #addBoxesUnder(frame, left) {
    let at = left;
    for (const child of childrenOf(frame)) {
      const width = shareOf(child.size, this.#zoomed.size);
      if (width < NARROWEST_SHARE) break;
      if (width < NARROWEST_NAMED && child.depth > this.#zoomed.depth + NARROW_DEPTH_MAX) break;
      this.#addBox(child, at, width);
      this.#addBoxesUnder(child, at);
      at += width;
    }
  }

  #render() {
    this.#boxes.clear();
    for (const frame of lineOf(this.#zoomed)) this.#addBox(frame, 0, 1);
    this.#addBoxesUnder(this.#zoomed, 0);
    const deepest = [...this.#boxes.keys()].reduce((most, { depth }) => Math.max(most, depth), 0);
    this.#graph.style.setProperty("--depth", String(deepest + 1));
    this.#graph.classList.toggle("searching", this.#words !== "");
    refill(this.#graph, ...this.#boxes.values());

    this.#next.hidden = this.#allMatches().length === 0;
    this.#status.textContent = this.#words
      ? this.#describeMatches()
      : "Click a frame to zoom. Keys: arrows move, Enter zooms, Esc zooms out.";
  }
}
