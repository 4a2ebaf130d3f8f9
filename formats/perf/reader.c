#include "formats/perf/reader.h"

#include "formats/perf/container/feature.h"
#include "formats/perf/records/bounds.h"
#include "formats/perf/recovery/salvage.h"
#include "formats/perf/sorting/folder.h"
#include "formats/perf/sorting/relay.h"

/* A capture below this size is read in less time than threads take to pay for themselves. */
#define THREADS_AFTER (4 * MIB)

struct perf_reader {
	struct capture *capture;
	struct perf_reader_options options;
	struct chunk_pool pool;
	struct reader_stats stats;
	uint64_t total_bytes;
	bool has_late_build_ids;

	/* One pass over the records. In file order there is no order and no relay. */
	struct feed *feed;
	struct order *order;
	struct relay *relay;
	size_t part;
	struct chunk *lent;
	VEC(struct folder *) folders; /* by part; their sites outlive the end of the pass */
	struct feed_progress progress;
	bool started, has_threads, ended;
};

static void start_pass(struct perf_reader *reader)
{
	const struct capture *capture = reader->capture;

	reader->feed = feed_new(capture, &reader->pool);
	if (!reader->options.file_order) {
		reader->order =
			order_new(capture, reader->feed, &reader->pool, reader->options.memory);
		reader->relay = relay_new(reader->feed, reader->order);
	}
	reader->part = 0;
	reader->progress = (struct feed_progress){ 0 };
	reader->started = reader->has_threads = reader->ended = false;
	reader->stats.damaged = capture->damaged;
	notes_add_all(&reader->stats.warnings, &capture->warnings);
}

static void stop_pass(struct perf_reader *reader)
{
	relay_free(reader->relay);
	order_free(reader->order);
	feed_free(reader->feed);
	chunk_put(&reader->pool, reader->lent);
	reader->relay = NULL;
	reader->order = NULL;
	reader->feed = NULL;
	reader->lent = NULL;
}

static void free_folders(struct perf_reader *reader)
{
	vec_each(folder, &reader->folders)
		folder_free(*folder);
	vec_fini(&reader->folders);
}

static uint64_t total_size(const struct capture *capture)
{
	uint64_t total = 0;

	vec_each(part, &capture->parts)
		total = add_saturating(total, part->source->size);
	return total == SIZE_UNKNOWN ? 0 : total;
}

static struct perf_reader *reader_new(struct capture *capture,
				      const struct perf_reader_options *options, struct error *err)
{
	if (!capture ||
	    salvage_formats(capture, options->guess_formats, options->formats_from, err)) {
		capture_free(capture);
		return NULL;
	}
	events_name(&capture->meta, &capture->pool);
	capture->parts.items[0].source->keeping = false;

	struct perf_reader *reader = xmalloc(sizeof(*reader));

	*reader = (struct perf_reader){ .capture = capture,
					.options = *options,
					.total_bytes = total_size(capture) };
	if (!options->memory)
		reader->options.memory = ORDER_MEMORY_DEFAULT;
	chunk_pool_init(&reader->pool, order_chunk_size(capture, reader->options.memory));
	start_pass(reader);
	return reader;
}

struct perf_reader *perf_reader_open(const char *path, const struct perf_reader_options *options,
				     struct error *err)
{
	return reader_new(capture_open(path, options->rewindable, err), options, err);
}

struct perf_reader *perf_reader_open_memory(const char *name, const void *bytes, size_t size,
					    const struct perf_reader_options *options,
					    struct error *err)
{
	struct source *source = source_over_memory(name, bytes, size);

	return reader_new(capture_open_source(source, options->rewindable, err), options, err);
}

void perf_reader_free(struct perf_reader *reader)
{
	if (!reader)
		return;
	stop_pass(reader);
	free_folders(reader);
	chunk_pool_fini(&reader->pool);
	reader_stats_fini(&reader->stats);
	capture_free(reader->capture);
	free(reader);
}

const struct perf_meta *perf_reader_meta(const struct perf_reader *reader)
{
	return &reader->capture->meta;
}

const struct reader_stats *perf_reader_stats(const struct perf_reader *reader)
{
	return &reader->stats;
}

/* In a ring that was written backwards, an end comes before its begin. */
void perf_reader_fold(struct perf_reader *reader, const struct pair_rule *rule)
{
	const struct capture *capture = reader->capture;

	if (reader->started || !reader->order || capture->meta.swap || capture->events.backward ||
	    !folder_can_follow(rule, &capture->events))
		return;
	for (size_t part = reader->folders.count; part < capture->parts.count; part++) {
		struct folder *folder = folder_new(
			rule, &capture->events, reader->options.memory / 3 / capture->parts.count);

		vec_push(&reader->folders, folder);
		feed_fold(reader->feed, part, folder);
	}
}

/* A file is read by one thread at a time, so only a directory has use for more than one. */
static void consider_threads(struct perf_reader *reader)
{
	if (reader->has_threads || reader->options.threads < 2 ||
	    MAX(reader->total_bytes, reader->progress.record_bytes) < THREADS_AFTER)
		return;

	size_t helpers = MIN(reader->options.threads - 1, reader->capture->parts.count);

	feed_start_workers(reader->feed, helpers - !!reader->relay);
	if (reader->relay)
		relay_start(reader->relay);
	reader->has_threads = true;
}

/* These two return 1 with a batch that may be empty, 0 at the end, or -1. */
static int next_in_time_order(struct perf_reader *reader, struct perf_batch *batch,
			      struct error *err)
{
	const struct parcel *parcel;
	int status = relay_next(reader->relay, &parcel, err);

	if (status > 0) {
		*batch = (struct perf_batch){ parcel->records.items, parcel->records.count };
		reader->progress = parcel->progress;
	}
	return status;
}

static int next_in_file_order(struct perf_reader *reader, struct perf_batch *batch,
			      struct error *err)
{
	if (reader->part == reader->capture->parts.count)
		return 0;
	chunk_put(&reader->pool, reader->lent);
	if (feed_next(reader->feed, reader->part, &reader->lent, err) < 0)
		return -1;
	if (reader->lent)
		*batch = (struct perf_batch){ reader->lent->records.items,
					      reader->lent->records.count };
	else
		reader->part++;
	reader->progress = feed_progress(reader->feed);
	return 1;
}

static void finish_pass(struct perf_reader *reader)
{
	struct capture *capture = reader->capture;
	struct census census;

	census_init(&census, capture);
	feed_census(reader->feed, &census);
	if (!reader->has_late_build_ids)
		feature_parse(capture, FEATURE_BUILD_ID,
			      cursor_over(census.build_ids.items, census.build_ids.count,
					  capture->pipe_header_end, capture->meta.swap));
	reader->has_late_build_ids = true;
	census_stats(&census, capture, &reader->stats);
	census_fini(&census);
	reader->stats.out_of_order = reader->order ? order_late_records(reader->order) : 0;
	reader->ended = true;
	stop_pass(reader);
}

int perf_reader_next(struct perf_reader *reader, struct perf_batch *batch, struct error *err)
{
	int status = !reader->ended;

	*batch = (struct perf_batch){ 0 };
	reader->started = true;
	while (status > 0 && !batch->count) {
		consider_threads(reader);
		status = (reader->relay ? next_in_time_order : next_in_file_order)(reader, batch,
										   err);
		if (!status)
			finish_pass(reader);
	}
	return status;
}

static int need_seeking(const struct perf_reader *reader, struct error *err)
{
	if (source_can_seek(reader->capture->parts.items[0].source))
		return 0;
	return error_set(err, "%s: a stream can be read only once; save it to a file first",
			 reader->capture->meta.name);
}

int perf_reader_rewind(struct perf_reader *reader, struct error *err)
{
	if (!reader->started)
		return 0;
	if (need_seeking(reader, err))
		return -1;
	stop_pass(reader);
	free_folders(reader);
	reader_stats_fini(&reader->stats);
	start_pass(reader);
	return 0;
}

int perf_reader_read_aux(struct perf_reader *reader, uint64_t position, void *buffer, size_t size,
			 size_t *got, struct error *err)
{
	const struct capture_part *part = &reader->capture->parts.items[0];

	*got = 0;
	if (need_seeking(reader, err))
		return -1;
	if (source_read(part->source, position, buffer, MIN(size, elapsed(position, part->end)),
			got, err))
		return error_context(err, "%s", part->source->name);
	return 0;
}

void perf_reader_progress(const struct perf_reader *reader, uint64_t *done, uint64_t *total)
{
	*total = reader->total_bytes;
	*done = reader->progress.file_bytes;
	if (*total && (reader->ended || *done > *total))
		*done = *total;
}
