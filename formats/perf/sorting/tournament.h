/*
 * A tournament tree for merging sorted runs of items: it finds the run whose next item is oldest.
 * Each run has a leaf of a binary tree, and each node keeps the loser of the match that was played
 * there.
 *
 * Every record of a capture passes through it, and which CPU's record comes next cannot be
 * predicted. So it is used instead of a heap, because it can decide without branches. A run's key
 * is one word: the time of its next item, and below that its index, which decides a tie.
 */
#ifndef FORMATS_PERF_SORTING_TOURNAMENT_H
#define FORMATS_PERF_SORTING_TOURNAMENT_H

#include "formats/perf/sorting/segment.h"

/* A zeroed tournament is empty. */
struct tournament {
	VEC(struct run) runs; /* by sequence number; those that have ended stay for a while */
	size_t count;	      /* of those that have not */

	/* Private. */
	VEC(uint64_t) keys; /* the winner's, and then the losers' from the root down */

	/* By run, for the item after its oldest. A match then need not wait for that to load. */
	VEC(uint64_t) next_keys;
	uint64_t base_ns; /* from which a key counts its time */
	unsigned levels;
};

void tournament_fini(struct tournament *tournament);

/* Copies the run. After adding one or more, call tournament_start. */
void tournament_add(struct tournament *tournament, const struct run *run);

/* Plays all the matches anew, which takes time for each run. */
void tournament_start(struct tournament *tournament);

/* The time of the oldest item, or TIME_NEVER if there is none. */
uint64_t tournament_first_ns(const struct tournament *tournament);

/*
 * Copies items that are older than `before_ns` to `*to` in order, and advances that up to `end`. It
 * may stop sooner, and does so when a run ends. It then returns that run's segment, and else NULL.
 */
struct segment *tournament_take(struct tournament *tournament, uint64_t before_ns,
				struct perf_item **to, const struct perf_item *end);

#endif
