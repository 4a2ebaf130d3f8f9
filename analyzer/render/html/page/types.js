/**
 * The data that the program writes into the page. Durations are in ns. This file is for the type
 * checker, and is not part of the page.
 */

/**
 * @typedef {object} Recording
 * @property {string} file
 * @property {string | null} host
 * @property {string | null} kernel
 * @property {string | null} arch
 * @property {string | null} command
 * @property {number | null} cpus
 * @property {number} duration
 */

/**
 * @typedef {object} Source
 * @property {Recording[]} recordings
 * @property {number} recordingCount
 * @property {number} duration
 * @property {number} completed waits, before any filter
 * @property {number} open
 * @property {string} doubts empty if nothing was lost, unpaired or still open
 * @property {string[]} blindSpots a line for each cause
 */

/**
 * @typedef {object} Division
 * @property {[label: string | null, count: number, ns: number][]} parts the heaviest
 * @property {number} more how many others there are
 * @property {number} moreNs
 */

/**
 * @typedef {object} Identity
 * @property {string} name
 * @property {string} class
 * @property {string | null} type
 * @property {string | null} address null for a class of several locks
 * @property {string | null} evidence for its name
 * @property {boolean} inner it is part of another lock
 * @property {number} locks
 * @property {{ ns: number, caller: number, more: number, frames: string[] }} stack the heaviest
 */

/**
 * @typedef {object} Waits
 * @property {number} count
 * @property {number} total
 * @property {number} mean
 * @property {number} p50
 * @property {number} p99
 * @property {number} max
 * @property {number} min
 * @property {number} failed
 * @property {number} nested
 * @property {number} spin
 * @property {number | null} on_cpu
 * @property {number | null} off_cpu
 * @property {[power: number, count: number][]} histogram
 * @property {Division} callers
 * @property {Division} waiters
 * @property {Division} holders
 * @property {Division} instances
 */

/** @typedef {Identity & Waits} Row a class or a lock */

/**
 * See flame.h. A root's parent is -1, and a node with no name stands for pruned branches.
 * @typedef {[parent: number, name: string | null, ...ns: number[]]} FlameNode
 */

/**
 * See step_series.h.
 * @typedef {object} Series
 * @property {number} id the index of its row or flame node
 * @property {number[]} begun
 * @property {number[]} carried
 * @property {number[]} [load] empty if there were no waits
 */

/**
 * @typedef {object} Lane
 * @property {number} cpu
 * @property {number[]} load
 * @property {number[]} runs for each column: percent known, percent busy, and main thread or -1
 */

/**
 * @typedef {object} Timeline
 * @property {string} first in ns, on the capture's clock
 * @property {string} last
 * @property {number} step
 * @property {number} steps
 * @property {boolean} hasGaps
 * @property {number[]} blindSteps in which some CPU had a blind spot
 * @property {Series} all
 * @property {Series[]} classes of the first rows
 * @property {Series[]} locks
 * @property {Series[]} stacks
 * @property {object} cpus
 * @property {number} cpus.parts columns in each step
 * @property {Lane[]} cpus.lanes
 * @property {{ label: string, comm: string | null }[]} cpus.threads
 */

/**
 * @typedef {object} Report
 * @property {"report"} command
 * @property {Source} source
 * @property {Record<"contended" | "wait_total_ns" | "nested_ns" | "failed" | "locks", number>} total
 * @property {boolean} filtered
 * @property {boolean} hasStacks
 * @property {boolean} byClass whether classes tell more than locks
 * @property {string | null} whyEmpty
 * @property {{ count: number, rows: Row[] }} classes
 * @property {{ count: number, rows: Row[] }} locks
 * @property {FlameNode[]} waiters
 * @property {FlameNode[]} holders
 * @property {Timeline | null} timeline
 * @property {{ text: string, command: string | null }[]} findings
 * @property {string} impact
 * @property {string} sections
 * @property {string[]} warnings
 * @property {string[]} omissions
 */

/**
 * A row of a diff, on one side.
 * @typedef {object} RowSide
 * @property {number} wait on the comparison's basis
 * @property {number} waits on the basis
 * @property {number[]} [slices] `wait`, divided among equal slices of the recordings
 * @property {Waits | null} all of its recordings together
 */

/**
 * @typedef {object} DiffRow
 * @property {string} title
 * @property {"worse" | "better" | "undecided" | "no-evidence"} verdict
 * @property {string} remarks each run's figure, what would settle it, and the culprit
 * @property {string | null} doubt why there is no evidence
 * @property {number | null} p
 * @property {string} change
 * @property {RowSide[]} sides
 * @property {[caller: string | null, before: number, after: number][]} callers
 * @property {number} moreCallers
 */

/**
 * @typedef {object} Diff
 * @property {"diff"} command
 * @property {string} basis such as "per second of recording"
 * @property {string} method
 * @property {string} change of all the waiting
 * @property {boolean} hasWaits
 * @property {number} count of rows
 * @property {number} worse
 * @property {number} better
 * @property {{ source: Source, wait: number }[]} sides before and after
 * @property {[title: string, before: string, after: string, change: string][]} activity
 * @property {number} undecided large rises with no verdict
 * @property {DiffRow[]} rows
 * @property {FlameNode[]} stacks
 * @property {string[]} warnings
 * @property {string[]} omissions
 */

/**
 * Steps of the timeline, both included.
 * @typedef {{ first: number, last: number }} TimeWindow
 */

export {};
