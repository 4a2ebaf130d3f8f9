/*
 * A tournament tree for merging sorted runs of items: it finds the run whose next item is oldest.
 * Each run has a leaf of a binary tree, and each node repeats the older of its two children.
 *
 * Every record of a capture passes through it, and which CPU's record comes next cannot be
 * predicted. So it is used instead of a heap, because it can decide without branches.
 */
#ifndef FORMATS_PERF_SORTING_TOURNAMENT_H
#define FORMATS_PERF_SORTING_TOURNAMENT_H

#include "formats/perf/sorting/segment.h"

struct contender {
	uint64_t time_ns; /* TIME_NEVER for a free leaf */
	size_t leaf;
};

/* A zeroed tournament is empty. */
struct tournament {
	/* The contender at each node. The root is 1, and the leaves are from `width` on. */
	uint64_t *times_ns;
	size_t *leaves;
	struct run *runs; /* by the number of their leaf */
	size_t width, count;
	VEC(size_t) free_leaves;
};

void tournament_fini(struct tournament *tournament);

/* Copies the run. Both of these may move the others to other leaves. */
void tournament_add(struct tournament *tournament, const struct run *run);
void tournament_remove(struct tournament *tournament, size_t leaf);

static inline struct contender tournament_winner(const struct tournament *tournament)
{
	return tournament->count
		       ? (struct contender){ tournament->times_ns[1], tournament->leaves[1] }
		       : (struct contender){ TIME_NEVER, 0 };
}

/* Private. Decides a tie. */
static inline bool tournament_is_earlier(const struct tournament *tournament, struct contender a,
					 struct contender b)
{
	return a.time_ns != TIME_NEVER &&
	       tournament->runs[a.leaf].sequence < tournament->runs[b.leaf].sequence;
}

/* Gives a leaf a new time, and returns the new winner. */
static ALWAYS_INLINE struct contender tournament_replay(const struct tournament *tournament,
							struct contender best)
{
	for (size_t at = best.leaf; at > 1; at /= 2) {
		struct contender rival = { tournament->times_ns[at ^ 1],
					   tournament->leaves[at ^ 1] };
		size_t beaten = -(size_t)(rival.time_ns < best.time_ns);

		tournament->times_ns[at] = best.time_ns;
		tournament->leaves[at] = best.leaf;
		if (unlikely(rival.time_ns == best.time_ns))
			beaten = -(size_t)tournament_is_earlier(tournament, rival, best);

		/* Written as a choice, this would be compiled as a branch. */
		best.leaf ^= (best.leaf ^ rival.leaf) & beaten;
		best.time_ns = MIN(best.time_ns, rival.time_ns);
	}
	tournament->times_ns[1] = best.time_ns;
	tournament->leaves[1] = best.leaf;
	return best;
}

#endif
