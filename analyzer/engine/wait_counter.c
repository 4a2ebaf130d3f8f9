#include "analyzer/engine/wait_counter.h"

#include "formats/base/alloc.h"

struct wait_counter {
	struct thread_pool *pool;
	struct job_source jobs;
	void (*count)(void *context, struct wait_batch *batch);
	void *context;
	struct wait_batch *batches[WAIT_BATCHES]; /* a ring */

	/* The pool's lock guards these. */
	size_t submitted, counted;
	bool is_counting;
};

static bool count_next(void *context, UNUSED size_t thread)
{
	struct wait_counter *counter = context;
	struct wait_batch *batch = counter->batches[counter->counted % WAIT_BATCHES];

	if (counter->is_counting || counter->counted == counter->submitted)
		return false;
	counter->is_counting = true;
	thread_pool_unlock(counter->pool);
	counter->count(counter->context, batch);
	batch->count = 0;
	thread_pool_lock(counter->pool);
	counter->is_counting = false;
	counter->counted++;
	return true;
}

struct wait_counter *wait_counter_new(struct thread_pool *pool,
				      void (*count)(void *context, struct wait_batch *batch),
				      void *context)
{
	struct wait_counter *counter = xcalloc_apart(1, sizeof(*counter));

	*counter = (struct wait_counter){
		.pool = pool, .jobs = { count_next, counter }, .count = count, .context = context
	};
	for (size_t i = 0; i < WAIT_BATCHES; i++) {
		counter->batches[i] = xmalloc(sizeof(struct wait_batch));
		counter->batches[i]->index = i;
		counter->batches[i]->count = 0;
	}
	thread_pool_add(pool, &counter->jobs);
	return counter;
}

void wait_counter_free(struct wait_counter *counter)
{
	if (!counter)
		return;
	thread_pool_remove(counter->pool, &counter->jobs);
	for (size_t i = 0; i < WAIT_BATCHES; i++)
		free(counter->batches[i]);
	free(counter);
}

struct wait_batch *wait_counter_batch(const struct wait_counter *counter)
{
	return counter->batches[counter->submitted % WAIT_BATCHES];
}

void wait_counter_submit(struct wait_counter *counter, size_t pending)
{
	thread_pool_lock(counter->pool);
	counter->submitted++;
	/* Waking a worker costs about as much as a batch, so it is woken for several. */
	if (counter->submitted - counter->counted >= WAIT_BATCHES / 4)
		thread_pool_notify(counter->pool);
	while (counter->submitted - counter->counted > pending)
		thread_pool_help(counter->pool, &counter->jobs);
	thread_pool_unlock(counter->pool);
}
