/** Builds elements. Strings only ever become text nodes and attribute values. */
/** @import { Store } from "./store.js" */

/** @typedef {Node | string | null | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes or just the class
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const all = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(all)) {
    if (value) element.setAttribute(name, value);
  }
  refill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {...Child} children
 */
export function refill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child !== null && child !== false));
}

/**
 * @param {string} label
 * @param {() => void} action
 * @param {string} [className]
 */
export function button(label, action, className = "") {
  const element = el("button", { type: "button", class: className }, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * A row of buttons of which one is pressed.
 * @template {string} Value
 * @param {string} label
 * @param {[Value, string][]} options
 * @param {Store<Value>} chosen
 */
export function choice(label, options, chosen) {
  const group = el("div", { class: "choice", role: "group", "aria-label": label });
  for (const [value, text] of options) {
    const option = button(text, () => chosen.set(value));
    chosen.follow(() => (option.ariaPressed = String(value === chosen.value)));
    group.append(option);
  }
  return group;
}

/**
 * @param {string} label
 * @param {(words: string) => void} search gets the text in lower case
 */
export function searchBox(label, search) {
  const input = el("input", { type: "search", placeholder: label, "aria-label": label });
  input.addEventListener("input", () => search(input.value.trim().toLowerCase()));
  return input;
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} controls
 * @param {...Child} content
 */
export function section(id, title, controls, ...content) {
  const heading = el("h2", { id: `${id}-title` }, title);
  return el(
    "section",
    { id, "aria-labelledby": heading.id },
    el("div", "section-head", heading, ...controls),
    ...content,
  );
}

/**
 * One of the program's sentences. It puts commands between backticks, which become code here.
 * @param {string} text
 * @returns {Child[]}
 */
export function prose(text) {
  return text
    .split(/`((?:plockan|perf|-)[^`]*)`/)
    .map((part, index) => (index % 2 ? el("code", {}, part) : part));
}

/**
 * Labelled lines, without those that have nothing to say.
 * @param {string} className
 * @param {[label: string, content: Child | undefined][]} lines
 */
export function factList(className, lines) {
  const items = lines.flatMap(([label, content]) =>
    content ? [el("dt", {}, label), el("dd", {}, content)] : [],
  );
  return items.length > 0 && el("dl", `fact-list ${className}`, ...items);
}

/**
 * A share as a CSS length.
 * @param {number} share
 */
export function cssPercent(share) {
  return `${100 * share}%`;
}
