/*
 * Keeps individual waits for listings, such as that of the longest waits. Each comes with the
 * holder that it spent most time waiting for.
 */
#ifndef ANALYZER_MODULES_HOLDERS_SINGLE_WAITS_H
#define ANALYZER_MODULES_HOLDERS_SINGLE_WAITS_H

#include "analyzer/modules/holders/blame.h"

struct single_wait {
	struct wait wait;
	struct hold_interval behind; /* that holder's longest; with none, its thread is NO_ID */
	struct held_time held;	     /* all of the wait that was behind the same holder */

	/* The longest unbroken part of the wait for which that holder had the lock. */
	uint64_t hold_begin_ns, hold_end_ns;
	const struct etm_span *ran; /* what it ran then, or NULL; see analysis/held_code.h */
};

struct single_waits {
	struct single_wait *items;
	size_t count, capacity;
};

/* With the holder that has most of the wait. */
struct single_wait single_wait_of(const struct wait *wait, const struct wait_holds *holds);

/* With the holder that had the lock at an instant. */
struct single_wait single_wait_at(const struct wait *wait, const struct wait_holds *holds,
				  uint64_t time_ns);

/* Longest first, and then earliest. */
void single_waits_sort(struct single_waits *waits);

/*
 * Finds the `most` longest of the completed waits that turn out to be selected. That is known only
 * after the pass, so it keeps so many for each hold group, unless all will be selected.
 */
struct worst_waits {
	uint64_t most;
	bool selects_all;
	VEC(struct longest_waits) lists;

	/* After worst_waits_settle. */
	struct single_waits kept;
	uint64_t floor_ns; /* a shorter wait is not among them */
};

/* Before the pass, which has query.holders. Start `worst` with its first two members. */
void worst_waits_watch(struct worst_waits *worst, struct pass *pass);
void worst_waits_settle(struct worst_waits *worst, const struct profile *profile);
void worst_waits_fini(struct worst_waits *worst);

#endif
