/*
 * Puts a capture's records in time order, in bounded memory. It reads until it knows that nothing
 * older than some time is still to come, merges what it holds up to that time, and reads on. What
 * does not fit in memory meanwhile is shelved.
 */
#ifndef FORMATS_PERF_SORTING_SORTER_H
#define FORMATS_PERF_SORTING_SORTER_H

#include "formats/perf/sorting/prefetcher.h"

struct order;

/* Bytes of memory, as perf_reader_options.memory gives them. */
#define ORDER_MEMORY_DEFAULT ((size_t)24 << 20)

/* The size for the pool's chunks. */
size_t order_chunk_size(const struct capture *capture, size_t memory);

/* Borrows all three. */
struct order *order_new(const struct capture *capture, struct feed *feed, struct chunk_pool *pool,
			size_t memory);
void order_free(struct order *order);

/* The next records in time order. A zeroed parcel is empty. */
struct parcel {
	VEC(struct perf_record) records;
	struct chunk *spent; /* chunks that no later parcel points into */
	struct feed_progress progress;
};

/* Returns 1 with at most `most` records, and perhaps none; 0 at the end; or -1. */
int order_fill(struct order *order, struct parcel *parcel, size_t most, struct error *err);

/* Empties a parcel, once neither it nor any before it is in use. */
void order_release(struct order *order, struct parcel *parcel);

/* Records that came after newer ones had been handed out. */
uint64_t order_late_records(const struct order *order);

#endif
