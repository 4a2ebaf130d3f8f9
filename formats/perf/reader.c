#include "formats/perf/reader.h"

#include "formats/perf/feature.h"
#include "formats/perf/order.h"
#include "formats/perf/salvage.h"

struct perf_reader {
	struct capture *capture;
	struct perf_reader_options options;
	struct chunk_pool pool;
	struct perf_tally tally;
	bool has_late_build_ids;

	/* One pass over the records. There is no order in file order. */
	struct feed *feed;
	struct order *order;
	size_t part;
	struct chunk *lent;
	bool started, ended;
};

static void start_pass(struct perf_reader *reader)
{
	const struct capture *capture = reader->capture;

	reader->feed = feed_new(capture, &reader->pool, reader->options.threads);
	if (!reader->options.file_order)
		reader->order =
			order_new(capture, reader->feed, &reader->pool, reader->options.memory);
	reader->part = 0;
	reader->started = reader->ended = false;
	reader->tally.damaged = capture->damaged;
	notes_add_all(&reader->tally.warnings, &capture->warnings);
}

static void stop_pass(struct perf_reader *reader)
{
	order_free(reader->order);
	feed_free(reader->feed);
	chunk_put(&reader->pool, reader->lent);
	reader->order = NULL;
	reader->feed = NULL;
	reader->lent = NULL;
}

static struct perf_reader *reader_new(struct capture *capture,
				      const struct perf_reader_options *options, struct error *err)
{
	if (!capture || salvage_formats(capture, options->formats_from, err)) {
		capture_free(capture);
		return NULL;
	}
	events_name(&capture->meta, &capture->pool);
	capture->parts.items[0].source->keeping = false;

	struct perf_reader *reader = xmalloc(sizeof(*reader));

	*reader = (struct perf_reader){ .capture = capture, .options = *options };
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
	chunk_pool_fini(&reader->pool);
	tally_fini(&reader->tally);
	capture_free(reader->capture);
	free(reader);
}

const struct perf_meta *perf_reader_meta(const struct perf_reader *reader)
{
	return &reader->capture->meta;
}

const struct perf_tally *perf_reader_tally(const struct perf_reader *reader)
{
	return &reader->tally;
}

static int next_in_file_order(struct perf_reader *reader, struct perf_batch *batch,
			      struct error *err)
{
	while (reader->part < reader->capture->parts.count) {
		chunk_put(&reader->pool, reader->lent);

		int status = feed_next(reader->feed, reader->part, &reader->lent, err);

		if (status < 0)
			return -1;
		reader->part += !status;
		if (status && reader->lent->records.count) {
			*batch = (struct perf_batch){ reader->lent->records.items,
						      reader->lent->records.count };
			return 1;
		}
	}
	return 0;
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
					  capture->prelude_end, capture->meta.swap));
	reader->has_late_build_ids = true;
	census_tally(&census, capture, &reader->tally);
	census_fini(&census);
	reader->tally.out_of_order = reader->order ? order_late_records(reader->order) : 0;
	reader->ended = true;
	stop_pass(reader);
}

int perf_reader_next(struct perf_reader *reader, struct perf_batch *batch, struct error *err)
{
	*batch = (struct perf_batch){ 0 };
	if (reader->ended)
		return 0;
	reader->started = true;

	int status = reader->order ? order_next(reader->order, batch, err)
				   : next_in_file_order(reader, batch, err);

	if (!status)
		finish_pass(reader);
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
	tally_fini(&reader->tally);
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
	*total = 0;
	vec_each(part, &reader->capture->parts)
		*total = add_saturating(*total, part->source->size);
	if (*total == SIZE_UNKNOWN)
		*total = 0;
	*done = reader->feed ? feed_progress(reader->feed) : *total;

	/* What is shelved has been through about half of its work. */
	if (reader->order)
		*done -= MIN(*done, order_shelved_bytes(reader->order)) / 2;
	if (*total)
		*done = MIN(*done, *total);
}
