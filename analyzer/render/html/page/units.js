/** Figures as people read them, spelt as in the text report. */

/** @param {number} count */
export function asCount(count) {
  return count.toLocaleString("en-US");
}

/**
 * "1 wait", "2 waits"
 * @param {number} count
 * @param {string} noun
 * @param {string} [nouns]
 */
export function counted(count, noun, nouns = `${noun}s`) {
  return `${asCount(count)} ${count === 1 ? noun : nouns}`;
}

/**
 * Rounds as printf does, which takes an exact tie to the even digit.
 * @param {number} value
 * @param {number} decimals
 */
function fixed(value, decimals) {
  const exact = value.toFixed(decimals + 30);
  const isEvenTie = /[02468]\.?50{29}$/.test(exact);
  return isEvenTie ? exact.slice(0, decimals ? -30 : -31) : value.toFixed(decimals);
}

/**
 * Three significant digits.
 * @param {number} value
 */
export function asNumber(value) {
  return fixed(value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

/** @param {number} ns */
export function asDuration(ns) {
  let value = ns;
  let unit = 0;
  for (; value >= 999.5 && unit < 3; unit++) value /= 1000;
  return `${unit ? asNumber(value) : fixed(value, 0)} ${["ns", "us", "ms", "s"][unit]}`;
}

/**
 * A round time, with every digit that it has.
 * @param {number} ns
 */
export function asOffset(ns) {
  const unit = Math.min(3, Math.floor((String(Math.abs(ns)).length - 1) / 3));
  return ns ? `${ns / 1000 ** unit} ${["ns", "us", "ms", "s"][unit]}` : "0";
}

/** @param {number} share */
export function asPercent(share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${fixed(100 * share, 1)}%`;
}

/** @param {bigint} ns */
export function asTimestamp(ns) {
  return `${ns / 1000000000n}.${String(ns % 1000000000n).padStart(9, "0")}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function shareOf(part, whole) {
  return whole ? part / whole : 0;
}

/**
 * A mean, which need not be whole.
 * @param {number} count
 */
export function asMeanCount(count) {
  if (count >= 100) return asCount(Math.round(count));
  return String(Number(count.toPrecision(count < 1 ? 2 : 3)));
}

/** @param {number} ns */
export function asMeanDuration(ns) {
  return ns < 10 ? `${Number(ns.toPrecision(2))} ns` : asDuration(Math.round(ns));
}

/** @param {number} ns */
export function asDifference(ns) {
  return `${ns > 0 ? "+" : ns < 0 ? "-" : ""}${asMeanDuration(Math.abs(ns))}`;
}
