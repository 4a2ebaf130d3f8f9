/** What frames every page: its title, what was recorded, how far to trust it, and the notes. */
/** @import { Recording, Source } from "./types.js" */
import { button, el, prose, section } from "./dom.js";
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
 * @param {string | null} filters
 */
export function pageHeader(command, title, filters) {
  document.title = `${title}${filters ? `, filtered by ${filters}` : ""} - plockan ${command}`;
  return el(
    "header",
    {},
    el("div", {}, el("div", "brand", `plockan ${command}`), el("h1", {}, ...titleParts(title))),
    themeButton(),
    filters !== null &&
      el(
        "p",
        "banner filters",
        el("strong", {}, "Filters: "),
        el("code", {}, filters),
        " Only the waits that pass them are counted.",
      ),
  );
}

/** @param {Recording} recording */
function machineOf({ host, kernel, arch, cpus }) {
  const facts = [host, kernel && `Linux ${kernel}`, arch, cpus && counted(cpus, "CPU")];
  return facts.filter(Boolean).join(" · ");
}

/**
 * What all the recordings have in common, or null if they differ in it.
 * @param {Source} source
 * @param {(recording: Recording) => string | null} factOf
 */
export function sharedFact({ recordings }, factOf) {
  const facts = [...new Set(recordings.map(factOf))];
  return facts.length === 1 ? facts[0] : null;
}

/**
 * @param {Source} source
 * @param {Source} [other] the words in which it differs from this are marked
 */
export function sourceFacts(source, other = source) {
  /** @param {(recording: Recording) => string | null} factOf */
  function marked(factOf) {
    const theirs = sharedFact(other, factOf)?.split(" ");
    const words = sharedFact(source, factOf)?.split(/( )/) ?? [];
    return words.map((word) =>
      !word.trim() || !theirs || theirs.includes(word) ? word : el("mark", {}, word),
    );
  }
  const [machine, workload] = [marked(machineOf), marked((each) => each.workload)];
  const isSingle = source.recordingCount === 1;
  const command = isSingle && sharedFact(source, (each) => each.command);
  const items = source.recordings.map((each) =>
    el(
      "li",
      {},
      `${each.file}: ${asDuration(each.duration)}`,
      machine.length === 0 && ` · ${machineOf(each)}`,
      workload.length === 0 && each.workload !== null && el("code", {}, ` ${each.workload}`),
    ),
  );
  return el(
    "div",
    "facts",
    el(
      "p",
      {},
      asDuration(source.duration),
      !isSingle && " in all",
      machine.join("") && " · ",
      ...machine,
    ),
    workload.length > 0 && el("p", {}, el("code", {}, ...workload)),
    command && el("details", {}, el("summary", {}, "How it was recorded"), el("code", {}, command)),
    !isSingle && el("details", {}, el("summary", {}, sourceName(source)), el("ul", {}, ...items)),
  );
}

/**
 * @param {Source} source
 * @param {HTMLElement | false} details to which it offers to go
 */
export function trustLine({ doubts, blindSpots }, details) {
  if (!doubts && !blindSpots.length)
    return el("p", "banner good trust", "Nothing lost, unpaired or still open.");
  return el(
    "p",
    "banner warning trust",
    blindSpots.length > 0 && el("strong", {}, "Blind spots: "),
    ...blindSpots.flatMap((line) => prose(`${line}. `)),
    doubts !== "" && el("strong", {}, "Left out of the figures: "),
    doubts !== "" && `${doubts}. `,
    details && button("See the details", () => details.focus(), "link"),
  );
}

/** @param {string[]} warnings */
export function warningLines(warnings) {
  const items = warnings.map((warning) =>
    el("li", "banner warning", el("strong", {}, "Warning: "), ...prose(warning)),
  );
  return items.length > 0 && el("ul", "warnings", ...items);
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
  const items = notes.map((note) => el("li", {}, ...prose(note)));
  return section("notes", "About these figures", [], el("ul", "hint", ...items));
}
