#include "formats/perf/sorting/prefetcher.h"

#include "formats/perf/records/bounds.h"
#include "formats/perf/sorting/tokenizer.h"
#include "formats/perf/sorting/worker.h"

#define READ_AHEAD (2 * MIB) /* over all files */

struct lane {
	struct walk *walk;
	struct chunk *first, *last; /* read ahead */
	size_t ready;
	bool walking; /* some thread is in walk_next */
	bool listed;  /* among the hungry */
	bool ended;
	struct error *error; /* that ended it, or NULL */
	struct lane *next_hungry;
	uint64_t taken_offset;
};

struct feed {
	const struct capture *capture;
	struct chunk_pool *pool;
	struct lane *lanes;
	size_t depth; /* chunks that a lane may have ready */
	struct feed_progress progress;

	VEC(pthread_t) workers;
	pthread_mutex_t lock; /* guards the lanes and what follows */
	pthread_cond_t work_added, chunk_added;
	struct lane *first_hungry, *last_hungry;
	const struct lane *awaited;
	bool stopping;
};

struct feed *feed_new(const struct capture *capture, struct chunk_pool *pool)
{
	size_t count = capture->parts.count;
	struct feed *feed = xmalloc(sizeof(*feed));

	*feed = (struct feed){
		.capture = capture,
		.pool = pool,
		.lanes = xcalloc(count, sizeof(*feed->lanes)),
		.depth = MAX(READ_AHEAD / pool->chunk_size / count, 2),
	};
	for (size_t i = 0; i < count; i++)
		feed->lanes[i].walk = walk_new(capture, i, pool);
	pthread_mutex_init(&feed->lock, NULL);
	pthread_cond_init(&feed->work_added, NULL);
	pthread_cond_init(&feed->chunk_added, NULL);
	return feed;
}

void feed_free(struct feed *feed)
{
	if (!feed)
		return;
	pthread_mutex_lock(&feed->lock);
	feed->stopping = true;
	pthread_cond_broadcast(&feed->work_added);
	pthread_mutex_unlock(&feed->lock);
	vec_each(worker, &feed->workers)
		pthread_join(*worker, NULL);
	vec_fini(&feed->workers);
	for (size_t i = 0; i < feed->capture->parts.count; i++) {
		walk_free(feed->lanes[i].walk);
		chunk_put(feed->pool, feed->lanes[i].first);
		free(feed->lanes[i].error);
	}
	pthread_cond_destroy(&feed->chunk_added);
	pthread_cond_destroy(&feed->work_added);
	pthread_mutex_destroy(&feed->lock);
	free(feed->lanes);
	free(feed);
}

void feed_fold(struct feed *feed, size_t part, struct folder *folder)
{
	walk_fold(feed->lanes[part].walk, folder);
}

/* The functions from here to `work` are called with the lock held. */
static bool has_room(const struct feed *feed, const struct lane *lane)
{
	return !lane->walking && !lane->ended && lane->ready < feed->depth;
}

static void list_hungry(struct feed *feed, struct lane *lane)
{
	if (lane->listed || !has_room(feed, lane))
		return;
	*(feed->first_hungry ? &feed->last_hungry->next_hungry : &feed->first_hungry) = lane;
	feed->last_hungry = lane;
	lane->next_hungry = NULL;
	lane->listed = true;
}

static struct lane *take_hungry(struct feed *feed)
{
	while (feed->first_hungry) {
		struct lane *lane = feed->first_hungry;

		feed->first_hungry = lane->next_hungry;
		lane->listed = false;
		if (has_room(feed, lane))
			return lane;
	}
	return NULL;
}

/* Reads one chunk ahead, letting go of the lock meanwhile. */
static void advance(struct feed *feed, struct lane *lane)
{
	struct chunk *chunk;
	struct error err;

	lane->walking = true;
	pthread_mutex_unlock(&feed->lock);
	int status = walk_next(lane->walk, &chunk, &err);
	pthread_mutex_lock(&feed->lock);
	lane->walking = false;

	lane->ended = status <= 0;
	if (status < 0)
		lane->error = xmemdup(&err, sizeof(err));
	if (status > 0) {
		*(lane->first ? &lane->last->next : &lane->first) = chunk;
		lane->last = chunk;
		lane->ready++;
	}
	list_hungry(feed, lane);

	/* Waking a thread costs about as much as reading a chunk, so each is woken for several. */
	if (lane == feed->awaited &&
	    (lane->ended || lane->ready >= feed->depth / 2 || feed->capture->parts.count > 1))
		pthread_cond_signal(&feed->chunk_added);
}

/* The caller would rather read a chunk itself, of any file, than wait for one. */
static void await_chunk(struct feed *feed, struct lane *lane)
{
	while (!lane->first && !lane->ended) {
		struct lane *idle = lane->walking ? take_hungry(feed) : lane;

		if (idle) {
			advance(feed, idle);
			pthread_cond_signal(&feed->work_added);
			continue;
		}
		feed->awaited = lane;
		pthread_cond_wait(&feed->chunk_added, &feed->lock);
		feed->awaited = NULL;
	}
}

static void *work(void *argument)
{
	struct feed *feed = argument;

	pthread_mutex_lock(&feed->lock);
	while (!feed->stopping) {
		struct lane *lane = take_hungry(feed);

		if (lane)
			advance(feed, lane);
		else
			pthread_cond_wait(&feed->work_added, &feed->lock);
	}
	pthread_mutex_unlock(&feed->lock);
	return NULL;
}

bool feed_read_ahead(struct feed *feed)
{
	pthread_mutex_lock(&feed->lock);
	struct lane *lane = take_hungry(feed);

	if (lane)
		advance(feed, lane);
	pthread_mutex_unlock(&feed->lock);
	return lane;
}

void feed_start_workers(struct feed *feed, size_t count)
{
	pthread_t worker;

	while (feed->workers.count < count && worker_start(&worker, work, feed))
		vec_push(&feed->workers, worker);
}

int feed_next(struct feed *feed, size_t part, struct chunk **chunk, struct error *err)
{
	struct lane *lane = &feed->lanes[part];

	pthread_mutex_lock(&feed->lock);
	await_chunk(feed, lane);
	*chunk = lane->first;
	if (*chunk) {
		lane->first = (*chunk)->next;
		lane->ready--;
		list_hungry(feed, lane);
		if (lane->listed && lane->ready <= feed->depth / 2)
			pthread_cond_signal(&feed->work_added);
	}
	pthread_mutex_unlock(&feed->lock);

	if (!*chunk && lane->error) {
		*err = *lane->error;
		return -1;
	}
	if (!*chunk)
		return 0;
	(*chunk)->next = NULL;
	feed->progress.record_bytes += chunk_read_size(*chunk);
	feed->progress.file_bytes += (*chunk)->end_offset - lane->taken_offset;
	lane->taken_offset = (*chunk)->end_offset;
	return 1;
}

struct feed_progress feed_progress(const struct feed *feed)
{
	return feed->progress;
}

void feed_census(const struct feed *feed, struct census *sum)
{
	const struct capture *capture = feed->capture;

	for (size_t i = 0; i < capture->parts.count; i++)
		census_add(sum, walk_census(feed->lanes[i].walk), capture,
			   capture->parts.items[i].source->name);
}
