/*
 * Puts a capture's records in time order, in bounded memory. It reads until it knows that nothing
 * older than some time is still to come, merges what it holds up to that time, and reads on. What
 * does not fit in memory meanwhile is shelved.
 */
#ifndef FORMATS_PERF_ORDER_H
#define FORMATS_PERF_ORDER_H

#include "formats/perf/feed.h"

struct order;

/* Bytes of memory, as perf_reader_options.memory gives them. */
#define ORDER_MEMORY_DEFAULT ((size_t)24 << 20)

/* The size for the pool's chunks. */
size_t order_chunk_size(const struct capture *capture, size_t memory);

/* Borrows all three. */
struct order *order_new(const struct capture *capture, struct feed *feed, struct chunk_pool *pool,
			size_t memory);
void order_free(struct order *order);

/* As perf_reader_next. */
int order_next(struct order *order, struct perf_batch *batch, struct error *err);

/* Records that came after newer ones had been handed out. */
uint64_t order_late_records(const struct order *order);
uint64_t order_shelved_bytes(const struct order *order);

#endif
