/** Turns the program's tree of stacks into the one that a flame graph draws. */
/** @import { FlameNode } from "./types.js" */

export const PRUNED = "[smaller stacks]";

/**
 * A lock class and its frames, innermost first, with the time of each side.
 * @typedef {{ names: string[], amounts: number[] }} FlamePath
 */

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {number} depth 0 for the root, and 1 for a lock class
 * @property {number[]} amounts with all that is under it
 * @property {number} size the sum of those
 * @property {Frame | null} parent
 * @property {Map<string, Frame>} children
 */

/**
 * @param {FlameNode[]} nodes
 * @param {number} id
 * @param {number[]} amounts
 * @returns {FlamePath}
 */
export function pathOfNode(nodes, id, amounts) {
  const names = [];
  for (let at = id; at >= 0; at = nodes[at][0]) names.push(nodes[at][1] ?? PRUNED);
  return { names: names.reverse(), amounts };
}

/** @param {FlameNode[]} nodes */
export function pathsOfNodes(nodes) {
  return nodes.flatMap(([, , ...ns], id) => (ns.some(Boolean) ? [pathOfNode(nodes, id, ns)] : []));
}

/**
 * @param {string} name
 * @param {Frame | null} parent
 * @returns {Frame}
 */
function newFrame(name, parent) {
  const depth = parent ? parent.depth + 1 : 0;
  /** @type {Frame} */
  const frame = { name, depth, amounts: [0, 0], size: 0, parent, children: new Map() };
  parent?.children.set(name, frame);
  return frame;
}

/**
 * @param {FlamePath[]} paths
 * @param {boolean} outermostFirst under each class
 */
export function frameTree(paths, outermostFirst) {
  const root = newFrame("all", null);
  for (const { names, amounts } of paths) {
    const [lockClass, ...frames] = names;
    const chain = [root];
    for (const name of [lockClass, ...(outermostFirst ? frames.reverse() : frames)]) {
      const parent = chain[chain.length - 1];
      chain.push(parent.children.get(name) ?? newFrame(name, parent));
    }
    for (const frame of chain) {
      amounts.forEach((amount, side) => {
        frame.amounts[side] += amount;
        frame.size += amount;
      });
    }
  }
  return root;
}

/**
 * Widest first.
 * @param {Frame} frame
 */
export function childrenOf(frame) {
  return [...frame.children.values()].sort((a, b) => b.size - a.size);
}

/**
 * From the root to the frame itself.
 * @param {Frame} frame
 * @returns {Frame[]}
 */
export function lineOf(frame) {
  return frame.parent ? [...lineOf(frame.parent), frame] : [frame];
}

/**
 * The frames at or under `frame` that match, without those under another that does.
 * @param {Frame} frame
 * @param {(frame: Frame) => boolean} matches
 * @returns {Frame[]}
 */
export function matchingFrames(frame, matches) {
  if (matches(frame)) return [frame];
  return [...frame.children.values()].flatMap((child) => matchingFrames(child, matches));
}

/**
 * A frame that stands for several, none of which is under another.
 * @param {Frame[]} frames
 */
export function sumOfFrames(frames) {
  const sum = newFrame("", null);
  for (const { amounts, size } of frames) {
    amounts.forEach((amount, side) => (sum.amounts[side] += amount));
    sum.size += size;
  }
  return sum;
}
