#include "formats/perf/sorting/prefetcher.h"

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

/* What one thread needs to read and decode. */
struct worker {
	struct prefetcher *prefetcher;
	struct raw_segment raw;
	struct segment_decoder decoder;
	void *translator_state;
};

struct prefetcher {
	const struct capture *capture;
	const struct record_translator *translator;
	bool file_order;
	struct sorter *sorter;
	struct thread_pool *pool;
	struct job_source jobs;

	/* The pool's lock guards the rest. */
	VEC(struct worker *) workers; /* by thread; NULL until it first reads */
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
	if (!worker)
		return;
	if (worker->translator_state)
		worker->prefetcher->translator->stop(worker->translator_state);
	vec_fini(&worker->raw.bytes);
	vec_fini(&worker->raw.spans);
	free(worker->decoder.samples);
	free(worker);
}

static bool do_job(void *context, size_t thread);

struct prefetcher *prefetcher_new(const struct capture *capture,
				  const struct record_translator *translator,
				  struct thread_pool *pool, size_t threads, size_t memory,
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
		.pool = pool,
		.jobs = { do_job, self },
		.lanes = xcalloc(parts, sizeof(*self->lanes)),
		.depth = MAX(MAX(READ_AHEAD / segment_size, 2 * threads) / parts, 2),
		.wanted = SORTER_FULL,
	};
	for (size_t i = 0; i < parts; i++)
		self->lanes[i].tokenizer = tokenizer_new(capture, i, segment_size);
	thread_pool_add(pool, &self->jobs);
	return self;
}

void prefetcher_free(struct prefetcher *self)
{
	if (!self)
		return;
	thread_pool_stop(self->pool);
	thread_pool_remove(self->pool, &self->jobs);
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
	free(self->lanes);
	free(self);
}

static void decode(struct worker *worker, struct segment *segment)
{
	const struct prefetcher *self = worker->prefetcher;
	const struct raw_segment *raw = &worker->raw;

	record_counts_fini(&segment->counts);
	segment->records.count = segment->kept.count = 0;
	segment->runs.count = segment->drains.count = 0;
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

/* The functions from here to do_job are called with the pool locked. A job unlocks it meanwhile. */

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

static void read_segment(struct worker *worker, struct lane *lane)
{
	struct prefetcher *self = worker->prefetcher;
	struct error err;

	lane->busy = true;
	thread_pool_unlock(self->pool);
	int status = tokenizer_next(lane->tokenizer, &worker->raw, &err);
	thread_pool_lock(self->pool);
	lane->busy = false;
	lane->ended = status <= 0;
	lane->error = status < 0 ? xmemdup(&err, sizeof(err)) : NULL;
	if (lane->ended)
		return;
	thread_pool_notify(self->pool);

	struct segment *segment = take_spare(self);

	*(lane->first ? &lane->last->next : &lane->first) = segment;
	lane->last = segment;
	lane->queued++;
	thread_pool_unlock(self->pool);
	decode(worker, segment);
	thread_pool_lock(self->pool);
	segment->decoded = true;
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
		return;
	}
	self->sorting = true;
	thread_pool_unlock(self->pool);
	if (lane)
		sorter_add(self->sorter, segment, batch);
	int wanted = sorter_fill(self->sorter, batch);
	thread_pool_lock(self->pool);
	self->sorting = false;
	self->wanted = wanted;
	self->filled += wanted < 0;
}

static bool do_job(void *context, size_t thread)
{
	struct prefetcher *self = context;
	struct lane *lane;

	if (can_sort(self)) {
		sort(self);
	} else if ((lane = lane_to_read(self))) {
		if (!*vec_get(&self->workers, thread))
			self->workers.items[thread] = worker_new(self);
		read_segment(self->workers.items[thread], lane);
	} else {
		return false;
	}
	thread_pool_notify(self->pool);
	return true;
}

int prefetcher_next(struct prefetcher *self, const struct sorted_batch **batch, struct error *err)
{
	thread_pool_lock(self->pool);
	if (self->taken)
		recycle(self, &self->batches[(self->taken - 1) % BATCHES]);
	while (self->taken == self->filled && self->wanted != SORTER_ENDED && !self->error)
		thread_pool_help(self->pool, &self->jobs);

	int status = self->taken < self->filled ? 1 : self->error ? -1 : 0;

	if (status > 0)
		*batch = &self->batches[self->taken++ % BATCHES];
	else if (status)
		*err = *self->error;
	/* Waking a worker costs about as much as a batch, so it is woken for several. */
	if (self->filled - self->taken <= BATCHES / 2)
		thread_pool_notify(self->pool);
	thread_pool_unlock(self->pool);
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
	thread_pool_stop(self->pool);
	for (size_t i = 0; i < self->capture->parts.count; i++) {
		struct record_counts *part = sorter_counts(self->sorter, i);

		record_counts_add(part, tokenizer_counts(self->lanes[i].tokenizer));
		record_counts_name_file(part, self->capture->parts.items[i].source->name);
		record_counts_add(counts, part);
	}
	vec_each(worker, &self->workers)
		if (*worker)
			add_worker_counts(counts, &(*worker)->decoder);
	sorter_report(self->sorter, stats);
}
