/** A flame graph that hangs from its root, and zooms by pointer or keys. */
/** @import { FlamePath, Frame } from "./flame_tree.js" */
import { choice, cssPercent, el, refill, searchBox } from "./dom.js";
import { childrenOf, frameTree, lineOf, matchingSize } from "./flame_tree.js";
import { addTooltip, hideTooltip } from "./tooltip.js";
import { asPercent, shareOf } from "./units.js";

const NARROWEST_SHARE = 0.001;
const NARROWEST_NAMED = 0.02;

/** A sliver that hangs lower than this would only add empty space; zooming shows the rest. */
const NARROW_DEPTH_MAX = 14;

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
  #style;

  /** @param {FlameStyle} style */
  constructor(style) {
    this.#style = style;
    /** @type {["inner" | "outer", string][]} */
    const orders = [
      ["inner", "Innermost first"],
      ["outer", "Outermost first"],
    ];
    this.controls = [
      choice("Order of frames", orders, "inner", (order) => {
        this.#outermostFirst = order === "outer";
        this.setPaths(this.#paths);
      }),
      searchBox("Highlight functions", (words) => {
        this.#words = words;
        this.#render();
      }),
    ];
    this.element = el("div", {}, this.#graph, this.#status);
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
    this.#status.textContent = box.ariaLabel;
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

    const matched = matchingSize(this.#root, (frame) => this.#matches(frame));
    this.#status.textContent = this.#words
      ? `Stacks that match: ${asPercent(shareOf(matched, this.#root.size))} of the time.`
      : "Click a frame to zoom. Keys: arrows move, Enter zooms, Esc zooms out.";
  }
}
