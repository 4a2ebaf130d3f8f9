#include "formats/base/thread_pool.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>

#include "formats/base/vec.h"

struct worker {
	struct thread_pool *pool;
	size_t number;
	pthread_t thread;
};

struct thread_pool {
	pthread_mutex_t lock;
	pthread_cond_t job_due, job_done;
	bool stopping;
	VEC(const struct job_source *) sources;
	VEC(struct worker) workers;
};

struct thread_pool *thread_pool_new(void)
{
	struct thread_pool *pool = xcalloc_apart(1, sizeof(*pool));

	*pool = (struct thread_pool){ .lock = PTHREAD_MUTEX_INITIALIZER,
				      .job_due = PTHREAD_COND_INITIALIZER,
				      .job_done = PTHREAD_COND_INITIALIZER };
	return pool;
}

void thread_pool_free(struct thread_pool *pool)
{
	if (!pool)
		return;
	thread_pool_stop(pool);
	pthread_cond_destroy(&pool->job_due);
	pthread_cond_destroy(&pool->job_done);
	pthread_mutex_destroy(&pool->lock);
	vec_fini(&pool->sources);
	free(pool);
}

void thread_pool_add(struct thread_pool *pool, const struct job_source *source)
{
	assert(!pool->workers.count);
	vec_push(&pool->sources, source);
}

void thread_pool_remove(struct thread_pool *pool, const struct job_source *source)
{
	size_t kept = 0;

	assert(!pool->workers.count);
	vec_each(other, &pool->sources)
		if (*other != source)
			pool->sources.items[kept++] = *other;
	pool->sources.count = kept;
}

void thread_pool_lock(struct thread_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
}

void thread_pool_unlock(struct thread_pool *pool)
{
	pthread_mutex_unlock(&pool->lock);
}

void thread_pool_notify(struct thread_pool *pool)
{
	pthread_cond_signal(&pool->job_due);
	pthread_cond_signal(&pool->job_done);
}

static bool do_any_job(struct thread_pool *pool, size_t thread)
{
	vec_each(source, &pool->sources)
		if ((*source)->do_job((*source)->context, thread))
			return true;
	return false;
}

void thread_pool_help(struct thread_pool *pool, const struct job_source *first)
{
	if (!first->do_job(first->context, 0) && !do_any_job(pool, 0))
		pthread_cond_wait(&pool->job_done, &pool->lock);
}

static void *work(void *argument)
{
	const struct worker *worker = argument;
	struct thread_pool *pool = worker->pool;

	thread_pool_lock(pool);
	while (!pool->stopping) {
		if (do_any_job(pool, worker->number))
			pthread_cond_signal(&pool->job_done);
		else
			pthread_cond_wait(&pool->job_due, &pool->lock);
	}
	thread_pool_unlock(pool);
	return NULL;
}

/* Signals stay with the caller's thread. */
void thread_pool_start(struct thread_pool *pool, size_t workers)
{
	sigset_t all, before;

	assert(!pool->workers.count);
	vec_reserve(&pool->workers, workers);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	for (size_t i = 0; i < workers; i++) {
		struct worker *worker = &pool->workers.items[i];

		*worker = (struct worker){ .pool = pool, .number = i + 1 };
		if (pthread_create(&worker->thread, NULL, work, worker))
			break;
		pool->workers.count++;
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void thread_pool_stop(struct thread_pool *pool)
{
	thread_pool_lock(pool);
	pool->stopping = true;
	pthread_cond_broadcast(&pool->job_due);
	thread_pool_unlock(pool);
	vec_each(worker, &pool->workers)
		pthread_join(worker->thread, NULL);
	vec_fini(&pool->workers);
	pool->stopping = false;
}
