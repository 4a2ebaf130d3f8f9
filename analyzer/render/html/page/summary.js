/** What frames every page: its title, what was recorded, how far to trust it, and the notes. */
/** @import { Recording, Source } from "./types.js" */
import { el, section } from "./dom.js";
import { themeButton } from "./theme.js";
import { asDuration, counted } from "./units.js";

/** @param {Source} source */
export function sourceName(source) {
  const single = source.recordingCount === 1 && source.recordings[0];
  return single ? single.file : counted(source.recordingCount, "recording");
}

/**
 * A title, with the directories in it dimmed.
 * @param {string} title
 */
function titleParts(title) {
  return title
    .split(/(\S*\/)(?=\S)/)
    .map((part, index) => (index % 2 ? el("span", "path", part) : part));
}

/**
 * @param {string} command
 * @param {string} title
 */
export function pageHeader(command, title) {
  document.title = `${title} - plockan ${command}`;
  return el(
    "header",
    {},
    el("div", {}, el("div", "brand", `plockan ${command}`), el("h1", {}, ...titleParts(title))),
    themeButton(),
  );
}

/** @param {Recording} recording */
function recordingFacts({ duration, host, kernel, arch, cpus }) {
  const facts = [
    asDuration(duration) + (host ? ` on ${host}` : ""),
    kernel && `Linux ${kernel}`,
    arch,
    cpus && counted(cpus, "CPU"),
  ];
  return facts.filter(Boolean).join(" · ");
}

/** @param {Source} source */
export function sourceFacts(source) {
  const [first] = source.recordings;
  if (source.recordingCount === 1 && first) {
    return el(
      "div",
      "facts",
      el("p", {}, recordingFacts(first)),
      first.command !== null && el("p", {}, el("code", {}, first.command)),
    );
  }
  const items = source.recordings.map((each) =>
    el("li", {}, `${each.file}: ${recordingFacts(each)}`),
  );
  const summary = `${sourceName(source)}, ${asDuration(source.duration)} in all`;
  return el("details", "facts", el("summary", {}, summary), el("ul", {}, ...items));
}

/**
 * @param {Source} source
 * @param {boolean} linksToFindings
 */
export function trustLine({ doubts, blindSpots }, linksToFindings) {
  if (!doubts && !blindSpots.length)
    return el("p", "banner good trust", "Nothing lost, unpaired or still open.");
  return el(
    "p",
    "banner warning trust",
    blindSpots.length > 0 && el("strong", {}, "Blind spots: "),
    ...blindSpots.map((line) => `${line}. `),
    doubts !== "" && el("strong", {}, "Left out of the figures: "),
    doubts !== "" && `${doubts}. `,
    linksToFindings && el("a", { href: "#findings" }, "See the details."),
  );
}

/** @param {string[]} warnings */
export function warningLines(warnings) {
  const items = warnings.map((warning) => el("li", {}, warning));
  return items.length > 0 && el("ul", "banner warning warnings", ...items);
}

/**
 * @param {string} label
 * @param {string} figure
 * @param {string} remark
 * @param {string} [className]
 */
export function tile(label, figure, remark, className = "") {
  return el(
    "div",
    `tile ${className}`,
    el("dt", {}, label),
    el("dd", "figure", figure),
    el("dd", { class: "remark", title: remark }, remark),
  );
}

/** @param {string[]} notes */
export function notesSection(notes) {
  const items = notes.map((note) => el("li", {}, note));
  return section("notes", "About these figures", [], el("ul", "hint", ...items));
}
