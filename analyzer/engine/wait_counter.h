/*
 * Counts closed waits on the pool's threads, while the pass goes on. The pass fills a batch with
 * copies of waits, and hands it over. Batches are counted one at a time and in order, so the result
 * does not depend on which thread counts them.
 */
#ifndef ANALYZER_ENGINE_WAIT_COUNTER_H
#define ANALYZER_ENGINE_WAIT_COUNTER_H

#include "analyzer/model/wait.h"
#include "formats/base/thread_pool.h"

#define WAIT_BATCHES 16
#define WAIT_BATCH_MAX 512

struct wait_batch {
	size_t index; /* below WAIT_BATCHES, for what a module keeps beside each batch */
	size_t count;
	struct wait waits[WAIT_BATCH_MAX];
};

/* For a loop that writes a batch's waits, which another core had last. */
static ALWAYS_INLINE void wait_batch_prefetch(const struct wait *at)
{
	prefetch_for_writing(at);
	prefetch_for_writing((const char *)at + 64);
}

struct wait_counter;

/* Borrows the pool, which has no workers yet. `count` may be called on any of its threads. */
struct wait_counter *wait_counter_new(struct thread_pool *pool,
				      void (*count)(void *context, struct wait_batch *batch),
				      void *context);

/* Call it once the pool has no workers. */
void wait_counter_free(struct wait_counter *counter);

/* The batch to fill now. */
struct wait_batch *wait_counter_batch(const struct wait_counter *counter);

/* Hands that over, and returns once at most `pending` batches, below WAIT_BATCHES, are left. */
void wait_counter_submit(struct wait_counter *counter, size_t pending);

#endif
