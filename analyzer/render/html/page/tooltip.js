/** The one tooltip, which follows the pointer over a chart. */
import { el, refill } from "./dom.js";

const TOOLTIP_GAP = 14;
const tooltip = el("div", { class: "tooltip", role: "tooltip", hidden: "hidden" });

/**
 * @param {HTMLElement} chart
 * @param {(event: PointerEvent) => string[] | null} describe gives a title and further lines
 */
export function addTooltip(chart, describe) {
  document.body.append(tooltip);
  chart.addEventListener("pointerleave", hideTooltip);
  chart.addEventListener("pointermove", (event) => {
    const lines = describe(event);
    tooltip.hidden = !lines;
    if (!lines) return;
    refill(tooltip, ...lines.map((line) => el("div", {}, line)));

    const { clientWidth, clientHeight } = document.documentElement;
    const left = Math.min(event.clientX + TOOLTIP_GAP, clientWidth - tooltip.offsetWidth - 4);
    const below = event.clientY + TOOLTIP_GAP;
    const above = event.clientY - TOOLTIP_GAP - tooltip.offsetHeight;
    const top = below + tooltip.offsetHeight < clientHeight ? below : above;
    tooltip.style.translate = `${Math.max(0, left)}px ${top}px`;
  });
}

export function hideTooltip() {
  tooltip.hidden = true;
}
