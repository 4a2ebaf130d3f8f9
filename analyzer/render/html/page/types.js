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
 * @property {string | null} workload what was run under the recorder
 * @property {string | null} command the recorder's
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
 * @property {[label: string | null, count: number | null, ns: number][]} parts the heaviest
 * @property {number} more how many others there are
 * @property {number} moreNs
 */

/**
 * See frames.h.
 * @typedef {{ frames: string[], caller: number, more: number }} Stack
 */

/**
 * What the rows of one table share. See row_data.h.
 * @typedef {{ functions: string[], isCut: boolean }} SearchIndex
 */

/**
 * @typedef {object} Identity
 * @property {string} name as in the text report
 * @property {string} [root] of a class, its name in the flame graphs
 * @property {string} class
 * @property {string | null} type
 * @property {string | null} address null for a class
 * @property {string | null} evidence for its name
 * @property {boolean} inner it is part of another lock
 * @property {boolean} maybeIdle its role is unknown, so it ranks after the others
 * @property {Stack & { ns: number }} stack the heaviest
 * @property {number[]} functions of all its stacks, in the table's SearchIndex
 * @property {Division} holding the functions that its holders were in, by samples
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
 * One wait. See long_waits.h.
 * @typedef {object} LongWait
 * @property {number} begin from the start of the timeline; negative if it began before that
 * @property {number} ns
 * @property {number | null} cpu
 * @property {string} task
 * @property {string} lock
 * @property {string | null} caller
 * @property {string} [stack]
 * @property {{ name: string, ns: number, state?: string, doing?: string, stack?: string } | null} holder
 */

/** @typedef {[first: number, end: number][]} BlindRanges of steps or columns */

/**
 * See step_series.h.
 * @typedef {object} Series
 * @property {number} id the index of its row or flame node
 * @property {number[]} begun
 * @property {number[]} carried
 * @property {number[]} [load] empty if there were no waits
 * @property {{ begun: number[], carried: number[] }} [inner] the waits for a class's inner spinlocks
 * @property {LongWait} [longest]
 */

/**
 * @typedef {object} Lane
 * @property {number} cpu
 * @property {number[]} load
 * @property {BlindRanges} blind
 * @property {number[]} runs for each column: percent known, percent busy, and main thread or -1
 */

/**
 * @typedef {object} Timeline
 * @property {string} first in ns, on the capture's clock
 * @property {string} last
 * @property {number} step
 * @property {number} steps
 * @property {boolean} hasGaps
 * @property {BlindRanges} blind in which some CPU had a blind spot
 * @property {LongWait[]} longest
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
 * @property {string | null} filters as typed
 * @property {boolean} hasStacks
 * @property {boolean} byClass whether classes tell more than locks
 * @property {string | null} whyEmpty
 * @property {SearchIndex & { count: number, rows: Row[] }} classes
 * @property {SearchIndex & { count: number, rows: Row[] }} locks
 * @property {FlameNode[]} waiters
 * @property {FlameNode[]} holders where they let go
 * @property {FlameNode[]} holding where they were meanwhile, by samples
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
 * @property {[recording: number, wait: number, max: number][]} runs
 * @property {number[]} [slices] `wait`, divided among equal slices of the recordings
 * @property {Waits | null} all of its recordings together
 */

/**
 * @typedef {object} DiffRow
 * @property {string} title
 * @property {string | null} type
 * @property {string} [class] if that is one of its keys
 * @property {Stack} [stack] likewise
 * @property {number[]} functions of all its stacks, in the diff's SearchIndex
 * @property {"worse" | "better" | "undecided" | "no-evidence"} verdict
 * @property {string} why what would settle it, or that its longest waits gave the verdict
 * @property {string} runs each one's figure
 * @property {string} origin the callers that account for a verdict
 * @property {string} culprit
 * @property {string | null} doubt why there is no evidence
 * @property {number | null} p
 * @property {string} change
 * @property {RowSide[]} sides
 * @property {[caller: string | null, before: number, after: number][]} callers largest change first
 * @property {number} moreCallers
 */

/**
 * @typedef {object} Diff
 * @property {"diff"} command
 * @property {string} basis such as "per second of recording"
 * @property {string} method
 * @property {string} change of all the waiting
 * @property {string} result
 * @property {string | null} filters as typed
 * @property {string[]} functions
 * @property {boolean} isCut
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
