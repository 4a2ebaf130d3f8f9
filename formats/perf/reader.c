#include "formats/perf/reader.h"

#include "formats/perf/container/feature.h"
#include "formats/perf/records/bounds.h"
#include "formats/perf/recovery/salvage.h"
#include "formats/perf/sorting/prefetcher.h"

/* A capture below this size is read in less time than threads take to pay for themselves. */
#define THREADS_AFTER (1 * MIB)
#define SORTING_MEMORY (32 * MIB)

struct perf_reader {
	struct capture *capture;
	struct perf_reader_options options;
	struct reader_stats stats;
	uint64_t total_bytes;
	bool has_late_build_ids;
	struct thread_pool *pool;

	/* One reading of the records. */
	const struct record_translator *translator;
	struct prefetcher *prefetcher; /* from the first batch to the last */
	uint64_t file_bytes;
	bool has_workers, ended;
};

static void start_reading(struct perf_reader *reader)
{
	reader->translator = NULL;
	reader->file_bytes = 0;
	reader->has_workers = reader->ended = false;
	reader->stats.damaged = reader->capture->damaged;
	notes_add_all(&reader->stats.warnings, &reader->capture->warnings);
}

static void stop_reading(struct perf_reader *reader)
{
	prefetcher_free(reader->prefetcher);
	reader->prefetcher = NULL;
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
					.total_bytes = total_size(capture),
					.pool = thread_pool_new() };
	if (!options->memory)
		reader->options.memory = SORTING_MEMORY;
	if (!options->until_ns)
		reader->options.until_ns = TIME_NEVER;
	start_reading(reader);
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
	stop_reading(reader);
	thread_pool_free(reader->pool);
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

struct thread_pool *perf_reader_pool(const struct perf_reader *reader)
{
	return reader->pool;
}

void perf_reader_translate(struct perf_reader *reader, const struct record_translator *translator)
{
	reader->translator = translator;
}

/* A stream's size shows only as it is read. */
static void consider_workers(struct perf_reader *reader)
{
	if (reader->has_workers || reader->options.threads < 2 ||
	    MAX(reader->total_bytes, reader->file_bytes) < THREADS_AFTER)
		return;
	thread_pool_start(reader->pool, reader->options.threads - 1);
	reader->has_workers = true;
}

static void finish_reading(struct perf_reader *reader)
{
	struct capture *capture = reader->capture;
	struct record_counts counts = { 0 };

	prefetcher_report(reader->prefetcher, &counts, &reader->stats);
	if (!reader->has_late_build_ids)
		feature_parse(capture, FEATURE_BUILD_ID,
			      cursor_over(counts.build_ids.items, counts.build_ids.count,
					  capture->pipe_header_end, capture->meta.swap));
	reader->has_late_build_ids = true;
	record_counts_report(&counts, capture, &reader->stats);
	record_counts_fini(&counts);
	reader->stats.last_ns = MIN(reader->stats.last_ns, reader->options.until_ns);
	reader->ended = true;
	stop_reading(reader);
}

int perf_reader_next(struct perf_reader *reader, struct perf_batch *batch, struct error *err)
{
	const struct sorted_batch *sorted;

	*batch = (struct perf_batch){ 0 };
	if (reader->ended)
		return 0;
	if (!reader->prefetcher)
		reader->prefetcher = prefetcher_new(
			reader->capture, reader->translator, reader->pool, reader->options.threads,
			reader->options.memory, reader->options.file_order);
	while (!batch->count) {
		consider_workers(reader);

		int status = prefetcher_next(reader->prefetcher, &sorted, err);

		if (!status)
			finish_reading(reader);
		if (status <= 0)
			return status;
		*batch = (struct perf_batch){ sorted->items.items, sorted->items.count };
		while (batch->count &&
		       batch->items[batch->count - 1].time_ns > reader->options.until_ns)
			batch->count--;
		reader->file_bytes = sorted->file_bytes;
	}
	return 1;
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
	if (!reader->prefetcher && !reader->ended)
		return 0;
	if (need_seeking(reader, err))
		return -1;
	stop_reading(reader);
	reader_stats_fini(&reader->stats);
	start_reading(reader);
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
	*done = reader->file_bytes;
	if (*total && (reader->ended || *done > *total))
		*done = *total;
}
