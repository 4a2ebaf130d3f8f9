/*
 * Worker threads that take jobs from several sources. The thread that owns the pool, called the
 * caller, takes jobs too whenever it would have to wait for one. So every thread stays busy,
 * whichever source has the most work, and a pool with no workers gets the same jobs done.
 */
#ifndef FORMATS_BASE_THREAD_POOL_H
#define FORMATS_BASE_THREAD_POOL_H

#include "formats/base/util.h"

struct job_source {
	/*
	 * Does one job, or returns false if none is due. It is called with the pool locked, and
	 * unlocks it while it works. `thread` is 0 for the caller, and counts the workers from 1.
	 */
	bool (*do_job)(void *context, size_t thread);
	void *context;
};

struct thread_pool;

struct thread_pool *thread_pool_new(void);
void thread_pool_free(struct thread_pool *pool);

/*
 * Sources are borrowed, and can be added and removed only while the pool has no workers. A worker
 * tries them in the order in which they were added.
 */
void thread_pool_add(struct thread_pool *pool, const struct job_source *source);
void thread_pool_remove(struct thread_pool *pool, const struct job_source *source);

/* For a pool that has no workers. Fewer start if no more can be had. */
void thread_pool_start(struct thread_pool *pool, size_t workers);

/* Ends the workers after their present jobs. The caller can still do the rest. */
void thread_pool_stop(struct thread_pool *pool);

/* The one lock guards what all the sources share between threads. */
void thread_pool_lock(struct thread_pool *pool);
void thread_pool_unlock(struct thread_pool *pool);

/* The rest is called with the pool locked. */

/* Says that a job may have become due. Waking a worker takes some microseconds. */
void thread_pool_notify(struct thread_pool *pool);

/* For the caller: does one job, from `first` if that has any, or else waits for a worker's. */
void thread_pool_help(struct thread_pool *pool, const struct job_source *first);

#endif
