/** What each CPU ran, and the waits that began on it. It zooms to the selected window. */
/** @import { Lane, Timeline, TimeWindow } from "./types.js" */
/** @import { Store } from "./store.js" */
import { el, refill, section } from "./dom.js";
import { spanLabel } from "./series.js";
import { isDark } from "./theme.js";
import { asTasks, columnAt, heatLegend, heatStrip, strip, stripAt, timeAxis } from "./time_plot.js";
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
 * @param {number} column
 */
function describeColumn(timeline, lane, column) {
  const { parts } = timeline.cpus;
  const { known, busy, thread } = runAt(timeline, lane, column);
  const waited = lane.load[column];
  return [
    `CPU ${lane.cpu}, ${spanLabel(timeline, column / parts, (column + 1) / parts)}`,
    known > 0 && `${busy}% busy` + (known < 100 ? `, ${100 - known}% unknown` : ""),
    known === 0 && "what ran is unknown",
    thread && `${thread.label} ran longest`,
    waited ? `${asDuration(waited)} waited` : "no waits seen",
    timeline.blindSteps.includes(Math.floor(column / parts)) && "some CPU has a blind spot",
  ].filter((line) => typeof line === "string");
}

/**
 * @param {Timeline} timeline
 * @param {Store<TimeWindow | null>} selected
 */
export function cpuTimeline(timeline, selected) {
  const { lanes, parts } = timeline.cpus;
  const hasRuns = lanes.some((lane) => lane.runs.length);
  const most = Math.max(0, ...lanes.map((lane) => Math.max(0, ...lane.load)));
  const colours = commColours(timeline);
  const labels = el("div", "labels", ...lanes.map(({ cpu }) => el("div", {}, `CPU ${cpu}`)));
  const strips = el("div", { class: "strips", role: "img", "aria-label": "A strip for each CPU" });
  const chart = el("div", `time-plot lanes ${lanes.length > ROOMY_LANES_MAX ? "dense" : ""}`);
  const legend = el("span");
  const columns = { from: 0, to: 0 };

  /** @param {Lane} lane */
  const laneStrips = (lane) =>
    el(
      "div",
      {},
      hasRuns && runStrip(timeline, lane, columns, colours),
      most > 0 && heatStrip(lane.load.slice(columns.from, columns.to), most),
    );

  function draw() {
    const window = selected.value ?? { first: 0, last: timeline.steps - 1 };
    columns.from = window.first * parts;
    columns.to = (window.last + 1) * parts;
    refill(strips, ...lanes.map(laneStrips));
    chart.classList.toggle("zoomed", columns.to - columns.from < CRISP_COLUMNS_MAX);
    refill(legend, heatLegend((most * parts) / timeline.step, asTasks, "tasks waiting"));
    refill(chart, labels, strips, timeAxis(timeline, window));
  }

  selected.follow(draw, isDark);
  addTooltip(strips, (event) => {
    const lane = lanes[stripAt(event, strips)];
    const column = columns.from + columnAt(event, strips, columns.to - columns.from);
    return lane ? describeColumn(timeline, lane, column) : null;
  });
  const width = asOffset(timeline.step / parts);
  const hint = hasRuns
    ? `Height is the busy share of each ${width}, in the colour of the thread that ran longest.` +
      (most ? " Under it are the waits that began on that CPU." : "")
    : `The waits that began on each CPU, for each ${width}. ` +
      "Record with --switch-events to see what the CPUs ran.";
  chart.classList.toggle("with-runs", hasRuns);
  return section(
    "cpus",
    "CPUs",
    [hasRuns && commLegend(colours)],
    chart,
    el("p", "hint legend", el("span", {}, hint), most > 0 && legend),
  );
}
