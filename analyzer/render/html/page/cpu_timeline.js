/** What each CPU ran, and the waits that began on it. It zooms to the selected window. */
/** @import { Lane, Timeline } from "./types.js" */
/** @import { TimeSelection } from "./selection.js" */
import { BRUSH_KEYS, addBrush, scaledWindow } from "./brush.js";
import { button, el, refill, section } from "./dom.js";
import { isBlindIn, spanLabel } from "./series.js";
import { isDark } from "./theme.js";
import { asTasks, columnAt, heatLegend, heatStrip, strip, stripAt, timeAxis } from "./time_plot.js";
import { blindKey, blindOverlays, waitOverlay } from "./time_plot.js";
import { addTooltip } from "./tooltip.js";
import { asDuration, asOffset } from "./units.js";

const COMM_COLOURS = ["#4c86d6", "#35a67c", "#9a72d4", "#2fb1c6", "#d070ac", "#8ba83a"];
const OTHER_COLOUR = "#8a919c";
const RUN_HEIGHT = 20;
const ROOMY_LANES_MAX = 16;
const CRISP_COLUMNS_MAX = 600;

/**
 * @param {Timeline} timeline
 * @param {Lane} lane
 * @param {number} column
 */
function runAt(timeline, lane, column) {
  const [known, busy, id] = lane.runs.slice(3 * column, 3 * column + 3);
  return { known, busy, id, thread: id >= 0 ? timeline.cpus.threads[id] : null };
}

/**
 * Colours for the names that fill most of the chart.
 * @param {Timeline} timeline
 * @returns {Map<string, string>}
 */
function commColours(timeline) {
  /** @type {Map<string, number>} */
  const areas = new Map();
  for (const lane of timeline.cpus.lanes) {
    for (let column = 0; column < lane.runs.length / 3; column++) {
      const { busy, thread } = runAt(timeline, lane, column);
      if (thread?.comm) areas.set(thread.comm, (areas.get(thread.comm) ?? 0) + busy);
    }
  }
  const top = [...areas].sort((a, b) => b[1] - a[1]).slice(0, COMM_COLOURS.length);
  return new Map(top.map(([comm], index) => [comm, COMM_COLOURS[index]]));
}

/**
 * Unknown time is left clear, so that the hatching behind it shows.
 * @param {Timeline} timeline
 * @param {Lane} lane
 * @param {{ from: number, to: number }} columns
 * @param {Map<string, string>} colours
 */
function runStrip(timeline, lane, { from, to }, colours) {
  const idle = getComputedStyle(document.documentElement).getPropertyValue("--track");
  const canvas = strip(to - from, RUN_HEIGHT, (pen, x) => {
    const { known = 0, busy = 0, thread, id } = runAt(timeline, lane, from + x);
    pen.globalAlpha = 1;
    pen.fillStyle = idle;
    pen.fillRect(x, RUN_HEIGHT, 1, (-known * RUN_HEIGHT) / 100);
    // Shades tell apart the threads that share a name.
    pen.globalAlpha = 1 - 0.15 * (id & 3);
    pen.fillStyle = colours.get(thread?.comm ?? "") ?? OTHER_COLOUR;
    pen.fillRect(x, RUN_HEIGHT, 1, (-busy * RUN_HEIGHT) / 100);
  });
  canvas.className = "runs";
  return canvas;
}

/** @param {Map<string, string>} colours */
function commLegend(colours) {
  const keys = [...colours, ["others", OTHER_COLOUR]].map(([comm, colour]) => {
    const swatch = el("span", "swatch");
    swatch.style.background = colour;
    return el("span", "key", swatch, comm);
  });
  return el("span", "keys", ...keys, el("span", "key", el("span", "swatch runs"), "unknown"));
}

/**
 * @param {Timeline} timeline
 * @param {Lane} lane
 * @param {{ from: number, to: number }} columns
 */
function describeRuns(timeline, lane, { from, to }) {
  if (!lane.runs.length) return [];
  const runs = Array.from({ length: to - from }, (_, i) => runAt(timeline, lane, from + i));
  /** @param {"known" | "busy"} key */
  const mean = (key) => Math.ceil(runs.reduce((sum, run) => sum + run[key], 0) / runs.length);
  /** @type {Map<string, number>} */
  const leads = new Map();
  for (const { thread, busy } of runs) {
    if (thread) leads.set(thread.label, (leads.get(thread.label) ?? 0) + busy);
  }
  const [leader] = [...leads].sort((a, b) => b[1] - a[1]);
  const known = mean("known");
  if (!known) return ["what ran is unknown"];
  return [
    `${mean("busy")}% busy` + (known < 100 ? `, ${100 - known}% unknown` : ""),
    ...(leader ? [`${leader[0]} ${runs.length > 1 ? "is drawn most" : "ran longest"}`] : []),
  ];
}

/**
 * @param {Timeline} timeline
 * @param {Lane} lane
 * @param {{ from: number, to: number }} columns
 */
function describeColumns(timeline, lane, columns) {
  const { parts } = timeline.cpus;
  const { from, to } = columns;
  const waited = lane.load.slice(from, to).reduce((sum, ns) => sum + ns, 0);
  const isNews = !waited && timeline.all.begun.length > 0;
  return [
    `CPU ${lane.cpu}, ${spanLabel(timeline, from / parts, to / parts)}`,
    ...describeRuns(timeline, lane, columns),
    waited > 0 && `${asDuration(waited)} waited`,
    isBlindIn(lane.blind, from, to) ? "blind spot: waits may be missing" : isNews && "no waits",
  ].filter((line) => line !== false);
}

/**
 * @param {number} columnNs
 * @param {boolean} hasRuns
 * @param {boolean} hasWaits
 */
function lanesHint(columnNs, hasRuns, hasWaits) {
  const width = asOffset(columnNs);
  return hasRuns
    ? `Height is the busy share of each ${width}, in the colour of the thread that ran longest.` +
        (hasWaits ? " Under it are the waits that began on that CPU." : "")
    : `The waits that began on each CPU, for each ${width}. ` +
        "Record with --switch-events to see what the CPUs ran.";
}

/**
 * The columns of the window, or all of them.
 * @param {Timeline} timeline
 * @param {TimeSelection} selection
 */
function viewOf({ steps, cpus }, selection) {
  const window = selection.window.value ?? { first: 0, last: steps - 1 };
  return { window, from: window.first * cpus.parts, to: (window.last + 1) * cpus.parts };
}

/**
 * A line that tells the keyboard's user what the tooltip tells the pointer's.
 * @param {Timeline} timeline
 * @param {TimeSelection} selection
 * @param {HTMLElement} plot
 * @param {HTMLElement} labels
 */
function laneReader(timeline, selection, plot, labels) {
  const { lanes } = timeline.cpus;
  const line = el("p", { class: "hint lane-status", role: "status" });
  let current = 0;

  function update() {
    const lines = describeColumns(timeline, lanes[current], viewOf(timeline, selection));
    line.textContent = lines.join(" · ");
    [...labels.children].forEach((label, i) => label.classList.toggle("current", i === current));
  }

  plot.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
    event.preventDefault();
    current = Math.max(0, Math.min(lanes.length - 1, current + (event.key === "ArrowUp" ? -1 : 1)));
    labels.children[current].scrollIntoView({ block: "nearest" });
    update();
  });
  selection.wait.follow(() => {
    current = Math.max(
      0,
      lanes.findIndex(({ cpu }) => cpu === selection.wait.value?.cpu),
    );
    update();
  });
  selection.window.follow(update);
  return line;
}

/**
 * @param {Timeline} timeline
 * @param {TimeSelection} selection
 */
export function cpuTimeline(timeline, selection) {
  const { lanes, parts } = timeline.cpus;
  const hasRuns = lanes.some((lane) => lane.runs.length);
  const most = Math.max(0, ...lanes.map((lane) => Math.max(0, ...lane.load)));
  const colours = commColours(timeline);
  const labels = el("div", "labels", ...lanes.map(({ cpu }) => el("div", {}, `CPU ${cpu}`)));
  const keys = `Drag to zoom. ${BRUSH_KEYS} Up and Down choose a CPU.`;
  const [strips, axis, legend] = [el("div", "strips"), el("div", "axis-place"), el("span")];
  const plot = el(
    "div",
    { class: "plot", tabindex: "0", role: "application", "aria-label": `CPU timeline. ${keys}` },
    strips,
  );
  const chart = el("div", "time-plot lanes", labels, plot, axis);

  /** @param {Lane} lane */
  function laneStrips(lane) {
    const [view, wait] = [viewOf(timeline, selection), selection.wait.value];
    return el(
      "div",
      { "data-cpu": String(lane.cpu) },
      hasRuns && runStrip(timeline, lane, view, colours),
      most > 0 && heatStrip(lane.load.slice(view.from, view.to), most),
      ...blindOverlays(lane.blind, view),
      wait?.cpu === lane.cpu && waitOverlay(wait, timeline, view.window),
    );
  }

  function draw() {
    const { window, from, to } = viewOf(timeline, selection);
    refill(strips, ...lanes.map(laneStrips));
    chart.classList.toggle("zoomed", to - from < CRISP_COLUMNS_MAX);
    refill(legend, heatLegend((most * parts) / timeline.step, asTasks, "tasks waiting"));
    refill(axis, timeAxis(timeline, window));
  }

  /** @param {number} scale */
  const zoom = (scale) => () =>
    selection.select(scaledWindow(selection.window.value, scale, timeline.steps), plot);

  chart.classList.toggle("dense", lanes.length > ROOMY_LANES_MAX);
  chart.classList.toggle("with-runs", hasRuns);
  selection.window.follow(draw, selection.wait, isDark);
  addBrush(plot, timeline.steps, selection, true);
  addTooltip(plot, (event) => {
    const [lane, { from, to }] = [lanes[stripAt(event, strips)], viewOf(timeline, selection)];
    const column = from + columnAt(event, strips, to - from);
    return lane ? describeColumns(timeline, lane, { from: column, to: column + 1 }) : null;
  });
  return section(
    "cpus",
    "CPUs",
    [
      hasRuns && commLegend(colours),
      el("span", "zoom", button("Zoom in", zoom(0.5)), button("Zoom out", zoom(2))),
    ],
    chart,
    laneReader(timeline, selection, plot, labels),
    el(
      "p",
      "hint legend",
      el("span", {}, lanesHint(timeline.step / parts, hasRuns, most > 0)),
      timeline.blind.length > 0 && blindKey(),
      most > 0 && legend,
    ),
    el("p", "hint", keys),
  );
}
