/** Tells apart the things of a diff that would otherwise have one name. */
/** @import { Diff, DiffRow, Recording } from "./types.js" */
import { sharedFact } from "./summary.js";

export const SIDE_NAMES = ["Before", "After"];

const TITLE_WORDS_LENGTH_MAX = 30;

/**
 * How many items at the start are the same in all the lists.
 * @param {string[][]} lists
 */
function sharedStart(lists) {
  let count = 0;
  while (lists.every((list) => count < list.length && list[count] === lists[0][count])) count++;
  return count;
}

/**
 * The paths without the directories and the file name that all of them share.
 * @param {string[]} paths
 */
function differingParts(paths) {
  const lists = paths.map((path) => path.split("/"));
  const shortest = Math.min(...lists.map((list) => list.length));
  const start = Math.min(sharedStart(lists), shortest - 1);
  const end = Math.min(sharedStart(lists.map((list) => [...list].reverse())), shortest - 1 - start);
  return lists.map((list) => list.slice(start, list.length - end).join("/"));
}

/**
 * A short name for each recording of each side.
 * @param {Diff} diff
 */
export function runNames({ sides }) {
  const [before, after] = sides.map(({ source }) => source.recordings.map(({ file }) => file));
  const names = differingParts([...before, ...after]);
  return [names.slice(0, before.length), names.slice(before.length)];
}

/**
 * A fact of each side, if the sides differ in it and the recordings within each do not.
 * @param {Diff} diff
 * @param {(recording: Recording) => string | null} factOf
 */
function differingFact({ sides }, factOf) {
  const [before, after] = sides.map(({ source }) => sharedFact(source, factOf));
  return before && after && before !== after ? [before, after] : [];
}

/**
 * The words of each side's workload that the other's lacks, if they are few.
 * @param {Diff} diff
 */
function differingWords(diff) {
  const lists = differingFact(diff, ({ workload }) => workload).map((text) => text.split(" "));
  const own = lists.map((words, side) =>
    words.filter((word) => !lists[1 - side].includes(word)).join(" "),
  );
  return own.every((text) => text.length <= TITLE_WORDS_LENGTH_MAX) ? own : [];
}

/**
 * "old → new", with each side's kernel, host and arguments where those differ.
 * @param {Diff} diff
 */
export function diffTitle(diff) {
  const differences = [
    differingFact(diff, ({ kernel }) => kernel && `Linux ${kernel}`),
    differingFact(diff, ({ host }) => host && `on ${host}`),
    differingWords(diff),
  ];
  const titles = runNames(diff).map((names, side) => {
    const count = diff.sides[side].source.recordingCount;
    const ends = [...new Set([names[0], names.at(-1)])].join(count > 2 ? " … " : ", ");
    const own = differences.map((sides) => sides[side]).filter((fact) => fact && fact !== ends);
    const facts = count > 1 ? [`${count} runs`, ...own] : own;
    return facts.length ? `${ends} (${facts.join(", ")})` : ends;
  });
  return titles.join(" → ");
}

/**
 * The frames at which a row's stack parts from those of the other rows with its title.
 * @param {DiffRow} row
 * @param {DiffRow[]} rows
 */
function forksOf(row, rows) {
  const frames = row.stack?.frames ?? [];
  const others = rows.filter((other) => other !== row && other.title === row.title);
  const depths = others.map((other) => sharedStart([frames, other.stack?.frames ?? []]));
  return [...new Set(depths)].sort((a, b) => a - b).flatMap((depth) => frames[depth] ?? []);
}

/**
 * Each row's title. Rows by stack that share one get their last fork, or all if that is not enough.
 * @param {DiffRow[]} rows
 * @returns {Map<DiffRow, string>}
 */
export function rowTitles(rows) {
  const forks = rows.map((row) => forksOf(row, rows));
  /**
   * @param {number} index
   * @param {number} from
   */
  const title = (index, from) =>
    rows[index].title + (forks[index].length ? ` via ${forks[index].slice(from).join(", ")}` : "");
  const short = rows.map((_, index) => title(index, -1));
  const isUnique = (/** @type {string} */ text) => short.indexOf(text) === short.lastIndexOf(text);
  return new Map(rows.map((row, i) => [row, isUnique(short[i]) ? short[i] : title(i, 0)]));
}
