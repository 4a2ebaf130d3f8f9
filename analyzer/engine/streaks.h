/*
 * Holds streaks of pairs, which the reader hands out at the time of their first, until the pass has
 * reached the others. Each pair comes out in its place among the other records. Among themselves,
 * those of different CPUs come out in long runs rather than in time order.
 */
#ifndef ANALYZER_ENGINE_STREAKS_H
#define ANALYZER_ENGINE_STREAKS_H

#include "formats/perf/sorting/heap.h"
#include "formats/perf/sorting/pairs.h"

/* Zeroed but for `feed` and `state`, it is empty. */
struct streaks {
	void (*feed)(void *state, int32_t cpu, const struct pair *pairs, size_t count);
	void *state;

	struct time_heap held; /* by their next pair */
	struct streak *spare;
	uint64_t added;
	size_t most_held;
};

void streaks_fini(struct streaks *streaks);

/* Copies the pairs of a PERF_RECORD_PAIRS, and may feed older ones. */
void streaks_add(struct streaks *streaks, const struct perf_record *record);

/* Feeds every pair that begins at this time or before. */
void streaks_feed_until(struct streaks *streaks, uint64_t time_ns);

static inline bool streaks_are_due(const struct streaks *streaks, uint64_t time_ns)
{
	return streaks->held.count && streaks->held.items[0].time_ns <= time_ns;
}

#endif
