/* Merges the sorted runs of chunks that are in memory. A zeroed merge is empty. */
#ifndef FORMATS_PERF_SORTING_MERGE_H
#define FORMATS_PERF_SORTING_MERGE_H

#include "formats/perf/sorting/heap.h"
#include "formats/perf/sorting/tournament.h"

struct merge {
	/* A run waits until its time comes, so that only those which overlap are compared. */
	struct time_heap waiting;
	struct tournament active;
	struct chunk *spent; /* chunks with no run left, for the owner to take */
};

/* Moves the chunks that are still held to `spent`. */
void merge_fini(struct merge *merge);

/* Takes over a chunk. With `untimed_only`, its other records are left out. */
void merge_add(struct merge *merge, struct chunk *chunk, bool untimed_only);

/* The next record's place in the order. Its time is TIME_NEVER if there is none. */
struct heap_item merge_peek(const struct merge *merge);

/*
 * Copies out the next records that are older than `before_ns`, and returns how many. It stops early
 * when a chunk is spent.
 */
size_t merge_take(struct merge *merge, uint64_t before_ns, struct perf_record *records,
		  size_t most);

#endif
