/*
 * Reads, decodes and sorts ahead of the caller on a pool of threads, and hands over sorted batches.
 *
 * There are two jobs. One is to read a file's next segment and decode it. The other is to sort
 * decoded segments into a batch. Only one thread at a time can read a file, and only one can sort,
 * but any number can decode. The items are the same for any number of threads.
 */
#ifndef FORMATS_PERF_SORTING_PREFETCHER_H
#define FORMATS_PERF_SORTING_PREFETCHER_H

#include "formats/base/thread_pool.h"
#include "formats/perf/sorting/sorter.h"

struct prefetcher;

/*
 * Borrows the capture, the translator, which may be NULL, and the pool, which has no workers yet.
 * Freeing it stops them. The pool will have `threads` at most. `memory` is the sorter's.
 */
struct prefetcher *prefetcher_new(const struct capture *capture,
				  const struct record_translator *translator,
				  struct thread_pool *pool, size_t threads, size_t memory,
				  bool file_order);
void prefetcher_free(struct prefetcher *self);

/* Returns 1 with a batch, perhaps an empty one, that is valid until the next call; 0; or -1. */
int prefetcher_next(struct prefetcher *self, const struct sorted_batch **batch, struct error *err);

/* After the last batch: adds up what was counted, and gives `stats` what the sorter knows. */
void prefetcher_report(struct prefetcher *self, struct record_counts *counts,
		       struct reader_stats *stats);

#endif
