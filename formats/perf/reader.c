#include "formats/perf/reader.h"

#include "formats/perf/bounds.h"
#include "formats/perf/feature.h"
#include "formats/perf/walk.h"

struct perf_reader {
	struct capture *capture;
	struct perf_reader_options options;
	struct perf_tally tally;
	struct chunk_pool pool;
	struct chunk *chunks;
	VEC(struct perf_record) records;
	VEC(struct perf_record *) sorted;
	struct perf_record batch[256];
	size_t next;
	bool loaded;
};

static struct perf_reader *reader_new(struct capture *capture,
				      const struct perf_reader_options *options)
{
	if (!capture)
		return NULL;

	struct perf_reader *reader = xcalloc(1, sizeof(*reader));

	reader->capture = capture;
	reader->options = *options;
	events_name(&capture->meta, &capture->pool);
	capture->parts.items[0].source->keeping = false;
	chunk_pool_init(&reader->pool, 128 * KIB);
	return reader;
}

struct perf_reader *perf_reader_open(const char *path, const struct perf_reader_options *options,
				     struct error *err)
{
	return reader_new(capture_open(path, options->rewindable, err), options);
}

struct perf_reader *perf_reader_open_memory(const char *name, const void *bytes, size_t size,
					    const struct perf_reader_options *options,
					    struct error *err)
{
	return reader_new(capture_open_source(source_over_memory(name, bytes, size),
					      options->rewindable, err),
			  options);
}

void perf_reader_free(struct perf_reader *reader)
{
	if (!reader)
		return;
	chunk_put(&reader->pool, reader->chunks);
	chunk_pool_fini(&reader->pool);
	vec_fini(&reader->records);
	vec_fini(&reader->sorted);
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

static int compare_records(const void *a, const void *b)
{
	const struct perf_record *x = *(struct perf_record *const *)a,
				 *y = *(struct perf_record *const *)b;

	return x->time_ns != y->time_ns ? COMPARE(x->time_ns, y->time_ns) : COMPARE(x, y);
}

static int load(struct perf_reader *reader, struct error *err)
{
	struct capture *capture = reader->capture;
	struct census sum;
	struct chunk *chunk;
	int status = 0;

	census_init(&sum, capture);
	for (size_t i = 0; !status && i < capture->parts.count; i++) {
		struct walk *walk = walk_new(capture, i, &reader->pool, false);

		while ((status = walk_next(walk, &chunk, err)) > 0) {
			vec_each(record, &chunk->records)
				vec_push(&reader->records, *record);
			chunk->next = reader->chunks;
			reader->chunks = chunk;
		}
		census_add(&sum, walk_census(walk), capture, capture->parts.items[i].source->name);
		walk_free(walk);
	}
	census_tally(&sum, capture, &reader->tally);
	census_fini(&sum);
	vec_each(record, &reader->records)
		vec_push(&reader->sorted, record);
	if (!reader->options.file_order)
		vec_sort(&reader->sorted, compare_records);
	reader->loaded = true;
	return status;
}

int perf_reader_next(struct perf_reader *reader, struct perf_batch *batch, struct error *err)
{
	if (!reader->loaded && load(reader, err))
		return -1;
	*batch = (struct perf_batch){ reader->batch, 0 };
	while (batch->count < ARRAY_SIZE(reader->batch) && reader->next < reader->sorted.count)
		reader->batch[batch->count++] = *reader->sorted.items[reader->next++];
	return batch->count > 0;
}

int perf_reader_rewind(struct perf_reader *reader, UNUSED struct error *err)
{
	reader->next = 0;
	return 0;
}

int perf_reader_read_aux(struct perf_reader *reader, uint64_t position, void *buffer, size_t size,
			 size_t *got, struct error *err)
{
	return source_read(reader->capture->parts.items[0].source, position, buffer, size, got,
			   err);
}

void perf_reader_progress(const struct perf_reader *reader, uint64_t *done, uint64_t *total)
{
	*done = reader->next;
	*total = reader->sorted.count;
}
