#include "formats/perf/sorting/prefetcher.h"

#include <pthread.h>
#include <signal.h>

#include "formats/perf/sorting/tokenizer.h"

#define BATCHES 16
#define SEGMENT_SIZE_MAX (256 * KIB) /* it stays in a core's cache while it is decoded */
#define READ_AHEAD (4 * MIB)	     /* over all files */
#define SPARE_BYTES (32 * MIB)	     /* a round is freed at once, and the next needs as much */

/* One file, and its segments that the sorter has yet to take. */
struct lane {
	struct tokenizer *tokenizer;
	struct segment *first, *last;
	size_t queued;
	bool busy, ended;
	struct error *error; /* that ended it, or NULL */
};

struct worker {
	struct prefetcher *prefetcher;
	pthread_t thread;
	struct raw_segment raw;
	struct segment_decoder decoder;
	void *translator_state;
};

struct prefetcher {
	const struct capture *capture;
	const struct record_translator *translator;
	bool file_order;
	struct sorter *sorter;
	VEC(struct worker *) workers; /* the caller is the first */

	pthread_mutex_t lock; /* guards what follows */
	pthread_cond_t job_added, job_done;
	bool caller_waits, stopping;
	struct lane *lanes;
	size_t depth;	  /* of segments that a lane may have queued */
	size_t next_lane; /* to be looked at for room */
	struct segment *spare;
	size_t spare_bytes;

	/* A ring. The caller has batch `taken` - 1, and batch `filled` is being filled. */
	struct sorted_batch batches[BATCHES];
	size_t taken, filled;
	bool sorting;
	int wanted; /* what sorter_fill last returned */
	const struct error *error;
};

static struct worker *worker_new(struct prefetcher *self)
{
	const struct record_translator *translator = self->translator;
	struct worker worker = {
		.prefetcher = self,
		.decoder = { .capture = self->capture,
			     .samples = xcalloc_apart(self->capture->meta.events.count,
						      sizeof(uint64_t)) },
		.translator_state = translator ? translator->start(translator->context) : NULL,
	};

	return memcpy(xcalloc_apart(1, sizeof(worker)), &worker, sizeof(worker));
}

static void worker_free(struct worker *worker)
{
	if (worker->translator_state)
		worker->prefetcher->translator->stop(worker->translator_state);
	vec_fini(&worker->raw.bytes);
	vec_fini(&worker->raw.spans);
	free(worker->decoder.samples);
	free(worker);
}

struct prefetcher *prefetcher_new(const struct capture *capture,
				  const struct record_translator *translator, size_t memory,
				  bool file_order)
{
	/* Each file of a directory has about two segments being merged, and two read ahead. */
	size_t parts = capture->parts.count;
	size_t segment_size = MAX(MIN(memory / 8 / parts, SEGMENT_SIZE_MAX), 4 * KIB);
	struct prefetcher *self = xmalloc(sizeof(*self));

	*self = (struct prefetcher){
		.capture = capture,
		.translator = translator,
		.file_order = file_order,
		.sorter = sorter_new(capture, memory, file_order, translator && !file_order),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.job_added = PTHREAD_COND_INITIALIZER,
		.job_done = PTHREAD_COND_INITIALIZER,
		.lanes = xcalloc(parts, sizeof(*self->lanes)),
		.depth = MAX(READ_AHEAD / segment_size / parts, 2),
		.wanted = SORTER_FULL,
	};
	for (size_t i = 0; i < parts; i++)
		self->lanes[i].tokenizer = tokenizer_new(capture, i, segment_size);

	struct worker *caller = worker_new(self);

	vec_push(&self->workers, caller);
	return self;
}

static void stop_workers(struct prefetcher *self)
{
	if (self->stopping)
		return;
	pthread_mutex_lock(&self->lock);
	self->stopping = true;
	pthread_cond_broadcast(&self->job_added);
	pthread_mutex_unlock(&self->lock);
	for (size_t i = 1; i < self->workers.count; i++)
		pthread_join(self->workers.items[i]->thread, NULL);
}

void prefetcher_free(struct prefetcher *self)
{
	if (!self)
		return;
	stop_workers(self);
	vec_each(worker, &self->workers)
		worker_free(*worker);
	vec_fini(&self->workers);
	for (size_t i = 0; i < self->capture->parts.count; i++) {
		tokenizer_free(self->lanes[i].tokenizer);
		segment_free(self->lanes[i].first);
		free(self->lanes[i].error);
	}
	for (size_t i = 0; i < BATCHES; i++) {
		vec_fini(&self->batches[i].items);
		segment_free(self->batches[i].spent);
	}
	segment_free(self->spare);
	sorter_free(self->sorter);
	pthread_cond_destroy(&self->job_added);
	pthread_cond_destroy(&self->job_done);
	pthread_mutex_destroy(&self->lock);
	free(self->lanes);
	free(self);
}

static void decode(struct worker *worker, struct segment *segment)
{
	const struct prefetcher *self = worker->prefetcher;
	const struct raw_segment *raw = &worker->raw;

	record_counts_fini(&segment->counts);
	segment->records.count = segment->runs.count = segment->drains.count = 0;
	segment->raw_size = raw->bytes.count;
	segment->end_offset = raw->end_offset;
	segment->is_inflated = false;
	vec_each(span, &raw->spans)
		segment->is_inflated |= span->inflated;
	vec_reserve(&segment->items, raw->records);
	vec_reserve(&segment->dropped_ns, raw->records);
	if (self->translator)
		self->translator->decode(worker->translator_state, &worker->decoder, raw, segment);
	else
		segment_decode_whole(&worker->decoder, raw, segment);
	segment_link_records(segment);
	segment_find_runs(segment, self->file_order);
}

/* The functions from here to `work` are called with the lock held. A job lets go of it meanwhile.
 */

/* Segments are used again, which spares page faults. */
static struct segment *take_spare(struct prefetcher *self)
{
	struct segment *segment = self->spare;

	if (!segment)
		return xcalloc(1, sizeof(*segment));
	self->spare = segment->next;
	self->spare_bytes -= segment_footprint(segment);
	segment->next = NULL;
	segment->decoded = false;
	return segment;
}

static void recycle(struct prefetcher *self, struct sorted_batch *batch)
{
	for (struct segment *segment; (segment = batch->spent);) {
		batch->spent = segment->next;
		segment->next = NULL;
		if (self->spare_bytes >= SPARE_BYTES || !segment->decoded) {
			segment_free(segment);
			continue;
		}
		segment->next = self->spare;
		self->spare = segment;
		self->spare_bytes += segment_footprint(segment);
	}
	batch->items.count = batch->spent_count = 0;
}

static bool can_read(const struct prefetcher *self, const struct lane *lane)
{
	return !lane->busy && !lane->ended && lane->queued < self->depth;
}

/* The file that the sorter waits for goes first. Of many files, only a few are looked at. */
static struct lane *lane_to_read(struct prefetcher *self)
{
	size_t parts = self->capture->parts.count;

	if (self->wanted >= 0 && can_read(self, &self->lanes[self->wanted]))
		return &self->lanes[self->wanted];
	for (size_t i = 0; i < MIN(parts, 64); i++) {
		self->next_lane = (self->next_lane + 1) % parts;
		if (can_read(self, &self->lanes[self->next_lane]))
			return &self->lanes[self->next_lane];
	}
	return NULL;
}

static void tell_others(struct prefetcher *self)
{
	pthread_cond_signal(&self->job_added);
	if (self->caller_waits)
		pthread_cond_signal(&self->job_done);
}

static void read_segment(struct worker *worker, struct lane *lane)
{
	struct prefetcher *self = worker->prefetcher;
	struct error err;

	lane->busy = true;
	pthread_mutex_unlock(&self->lock);
	int status = tokenizer_next(lane->tokenizer, &worker->raw, &err);
	pthread_mutex_lock(&self->lock);
	lane->busy = false;
	lane->ended = status <= 0;
	lane->error = status < 0 ? xmemdup(&err, sizeof(err)) : NULL;
	tell_others(self);
	if (lane->ended)
		return;

	struct segment *segment = take_spare(self);

	*(lane->first ? &lane->last->next : &lane->first) = segment;
	lane->last = segment;
	lane->queued++;
	pthread_mutex_unlock(&self->lock);
	decode(worker, segment);
	pthread_mutex_lock(&self->lock);
	segment->decoded = true;
	tell_others(self);
}

static bool can_sort(const struct prefetcher *self)
{
	if (self->sorting || self->error || self->wanted == SORTER_ENDED ||
	    self->filled - self->taken >= BATCHES - 1)
		return false;

	const struct lane *lane = self->wanted >= 0 ? &self->lanes[self->wanted] : NULL;

	return !lane || (lane->first ? lane->first->decoded : lane->ended);
}

static void sort(struct prefetcher *self)
{
	struct sorted_batch *batch = &self->batches[self->filled % BATCHES];
	struct lane *lane = self->wanted >= 0 ? &self->lanes[self->wanted] : NULL;
	struct segment *segment = lane ? lane->first : NULL;

	if (segment) {
		lane->first = segment->next;
		lane->queued--;
	} else if (lane && lane->error) {
		self->error = lane->error;
		tell_others(self);
		return;
	}
	self->sorting = true;
	pthread_mutex_unlock(&self->lock);
	if (lane)
		sorter_add(self->sorter, segment, batch);
	int wanted = sorter_fill(self->sorter, batch);
	pthread_mutex_lock(&self->lock);
	self->sorting = false;
	self->wanted = wanted;
	self->filled += wanted < 0;
	tell_others(self);
}

/* False if no job is due. */
static bool do_job(struct worker *worker)
{
	struct prefetcher *self = worker->prefetcher;
	struct lane *lane;

	if (can_sort(self))
		sort(self);
	else if ((lane = lane_to_read(self)))
		read_segment(worker, lane);
	else
		return false;
	return true;
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct prefetcher *self = worker->prefetcher;

	pthread_mutex_lock(&self->lock);
	while (!self->stopping)
		if (!do_job(worker))
			pthread_cond_wait(&self->job_added, &self->lock);
	pthread_mutex_unlock(&self->lock);
	return NULL;
}

/* Signals stay with the caller's thread. */
void prefetcher_start_workers(struct prefetcher *self, size_t count)
{
	sigset_t all, before;

	pthread_mutex_lock(&self->lock);
	self->depth = MAX(self->depth, 2 * count / self->capture->parts.count);
	pthread_mutex_unlock(&self->lock);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	for (size_t i = 0; i < count; i++) {
		struct worker *worker = worker_new(self);

		if (pthread_create(&worker->thread, NULL, work, worker)) {
			worker_free(worker);
			break;
		}
		vec_push(&self->workers, worker);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

int prefetcher_next(struct prefetcher *self, const struct sorted_batch **batch, struct error *err)
{
	pthread_mutex_lock(&self->lock);
	if (self->taken)
		recycle(self, &self->batches[(self->taken - 1) % BATCHES]);
	while (self->taken == self->filled && self->wanted != SORTER_ENDED && !self->error) {
		if (do_job(self->workers.items[0]))
			continue;
		self->caller_waits = true;
		pthread_cond_wait(&self->job_done, &self->lock);
		self->caller_waits = false;
	}

	int status = self->taken < self->filled ? 1 : self->error ? -1 : 0;

	if (status > 0)
		*batch = &self->batches[self->taken++ % BATCHES];
	else if (status)
		*err = *self->error;
	/* Waking a worker costs about as much as a batch, so it is woken for several. */
	if (self->filled - self->taken <= BATCHES / 2)
		pthread_cond_signal(&self->job_added);
	pthread_mutex_unlock(&self->lock);
	return status;
}

static void add_worker_counts(struct record_counts *counts, const struct segment_decoder *decoder)
{
	vec_extend(&counts->samples, decoder->capture->meta.events.count);
	for (size_t i = 0; i < counts->samples.count; i++)
		counts->samples.items[i] += decoder->samples[i];
	for (uint32_t type = PERF_RECORD_SWITCH; type <= PERF_RECORD_SWITCH_CPU_WIDE; type++)
		if (decoder->switches[type - PERF_RECORD_SWITCH])
			table_get(&counts->types, &type)->count +=
				decoder->switches[type - PERF_RECORD_SWITCH];
}

void prefetcher_report(struct prefetcher *self, struct record_counts *counts,
		       struct reader_stats *stats)
{
	stop_workers(self);
	for (size_t i = 0; i < self->capture->parts.count; i++) {
		struct record_counts *part = sorter_counts(self->sorter, i);

		record_counts_add(part, tokenizer_counts(self->lanes[i].tokenizer));
		record_counts_name_file(part, self->capture->parts.items[i].source->name);
		record_counts_add(counts, part);
	}
	vec_each(worker, &self->workers)
		add_worker_counts(counts, &(*worker)->decoder);
	sorter_report(self->sorter, stats);
}
