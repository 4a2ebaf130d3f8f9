#include "formats/perf/sorting/tokenizer.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "formats/base/huge.h"
#include "formats/perf/container/window.h"
#include "formats/perf/sorting/intake.h"
#include "formats/perf/sorting/mapping.h"

/* All of a mapping is resident. A step of whole huge pages is the quickest to map. */
#define MAPPED_MEMORY (8 * MIB) /* over all files */

/* All the compressed records of a file are one zstd frame, whose records straddle them. */
struct inflater {
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer input; /* in the window */
	uint64_t input_offset;
	bool has_more;
	VEC(uint8_t) partial; /* the start of a record */
	VEC(uint8_t) output;  /* where pairs are folded; else the chunk takes it */
};

struct walk {
	const struct capture *capture;
	struct chunk_pool *pool;
	struct window window;
	uint64_t offset; /* of the file's next record */
	bool ended;
	struct inflater inflater;
	struct mapping mapping;
	struct intake intake;
};

struct walk *walk_new(const struct capture *capture, size_t part, struct chunk_pool *pool)
{
	const struct capture_part *file = &capture->parts.items[part];
	struct walk *walk = xmalloc(sizeof(*walk));

	*walk = (struct walk){ .capture = capture, .pool = pool, .offset = file->start };
	window_init(&walk->window, file->source, file->end, capture->meta.swap);
	intake_init(&walk->intake, capture);
	return walk;
}

static void release_buffers(struct walk *walk)
{
	ZSTD_freeDCtx(walk->inflater.zstd);
	walk->inflater.zstd = NULL;
	vec_fini(&walk->inflater.partial);
	vec_fini(&walk->inflater.output);
	window_fini(&walk->window);
	mapping_fini(&walk->mapping);
}

void walk_free(struct walk *walk)
{
	if (!walk)
		return;
	release_buffers(walk);
	intake_fini(&walk->intake);
	free(walk);
}

void walk_fold(struct walk *walk, struct folder *folder)
{
	walk->intake.folder = folder;
	walk->mapping.step = (MAPPED_MEMORY / walk->capture->parts.count + HUGE_PAGE_BYTES / 2) /
			     HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
}

const struct census *walk_census(const struct walk *walk)
{
	return &walk->intake.census;
}

static void stop_at_cut(struct walk *walk, uint64_t offset, const char *what)
{
	notes_add(&walk->intake.census.damage, "offset 0x%" PRIx64 ": %s is not whole%s", offset,
		  what, walk->capture->unfinished ? "" : " (was the capture cut short?)");
	walk->ended = true;
}

static void stop(struct walk *walk, uint64_t offset, const char *cause)
{
	uint64_t end = MIN(walk->window.end, walk->window.source->size);

	if (end == SIZE_UNKNOWN)
		notes_add(&walk->intake.census.damage,
			  "offset 0x%" PRIx64 ": %s; the rest is left unread", offset, cause);
	else
		notes_add(&walk->intake.census.damage,
			  "offset 0x%" PRIx64 ": %s; the last %" PRIu64 " bytes are left unread",
			  offset, cause, elapsed(offset, end));
	walk->ended = true;
}

/* The records end here, with `rest` where the next should be. Says why, unless it is the end. */
static void finish(struct walk *walk, struct cursor rest)
{
	const struct source *source = walk->window.source;
	bool whole_header = rest.left >= PERF_RECORD_HEADER_SIZE;
	bool known_end = walk->window.end != SIZE_UNKNOWN;

	walk->ended = true;
	if (whole_header && !record_header_is_plausible(record_header_at(rest.at, rest.swap)))
		stop(walk, walk->offset, "what stands here is not a record");
	else if (rest.left || (known_end && walk->offset != walk->window.end))
		stop_at_cut(walk, walk->offset, "the last record");
	else if (walk->inflater.partial.count)
		stop_at_cut(walk, walk->inflater.input_offset,
			    "the last of the compressed records");
	if (source->stream_damage)
		notes_add(&walk->intake.census.damage, "%s", source->stream_damage);
}

static void start_inflating(struct walk *walk, struct record_header header, struct cursor record)
{
	struct inflater *inflater = &walk->inflater;
	struct perf_record counted;
	struct error ignored;
	uint64_t size = record.left - PERF_RECORD_HEADER_SIZE;

	record_start(&counted, record.at, header, record.file_offset);
	census_count(&walk->intake.census, walk->capture, &counted, true);
	walk->intake.census.compressed = true;
	if (cursor_skip(&record, PERF_RECORD_HEADER_SIZE, &ignored) ||
	    (header.type == PERF_RECORD_COMPRESSED2 && cursor_u64(&record, &size, &ignored)) ||
	    size > record.left) {
		stop(walk, walk->offset, "the compressed data overruns its record");
		return;
	}
	if (!inflater->zstd) {
		inflater->zstd = ZSTD_createDCtx();
		if (!inflater->zstd)
			out_of_memory();
		ZSTD_DCtx_setParameter(inflater->zstd, ZSTD_d_windowLogMax, UNPACK_WINDOW_LOG);
	}
	inflater->input = (ZSTD_inBuffer){ record.at, size, 0 };
	inflater->input_offset = walk->offset;
	inflater->has_more = true;
	walk->offset += header.size;
}

/* A chunk may grow only while no record points into it. */
static bool make_room(struct chunk *chunk, size_t size)
{
	if (!chunk->records.count) {
		chunk->size = 0;
		chunk_reserve(chunk, size);
	}
	return chunk->capacity - chunk->size >= size;
}

/* Keeps what follows the last whole record, since a record from outside may come in between. */
static void keep_partial(struct walk *walk, const uint8_t *bytes, size_t left)
{
	struct inflater *inflater = &walk->inflater;

	vec_reserve(&inflater->partial, left);
	memcpy(inflater->partial.items, bytes, left);
	inflater->partial.count = left;
	if (left < PERF_RECORD_HEADER_SIZE)
		return;

	struct record_header header = record_header_at(inflater->partial.items, walk->window.swap);

	if (!record_header_is_plausible(header) || header.size <= left || header.size > UINT16_MAX)
		stop(walk, inflater->input_offset,
		     "the compressed data holds something that is not a record");
}

/* Takes the records of bytes that were just inflated, for which the chunk has room. */
static void take_inflated(struct walk *walk, struct chunk *chunk, const uint8_t *bytes, size_t size)
{
	uint64_t offset = walk->inflater.input_offset;
	size_t start = chunk->size, taken;

	if (walk->intake.folder) {
		taken = intake_folding(&walk->intake, chunk,
				       cursor_over(bytes, size, offset, false));
	} else {
		chunk->size += size;
		chunk->size = intake_in_place(&walk->intake, chunk, start, offset);
		taken = chunk->size - start;
	}
	keep_partial(walk, bytes + taken, size - taken);
}

/* This and take_one_record return 1 if the chunk has room for more, 0 if it has not, or -1. */
static int inflate_some(struct walk *walk, struct chunk *chunk, struct error *err)
{
	struct inflater *inflater = &walk->inflater;
	size_t partial = inflater->partial.count;
	bool folds = walk->intake.folder;

	if ((folds && !folder_has_room(chunk)) || !make_room(chunk, 2 * partial + 1))
		return 0;
	if (folds)
		vec_reserve(&inflater->output, chunk->capacity);

	ZSTD_outBuffer output = { folds ? inflater->output.items : chunk->bytes + chunk->size,
				  chunk->capacity - chunk->size, partial };

	if (partial)
		memcpy(output.dst, inflater->partial.items, partial);

	size_t result = ZSTD_decompressStream(inflater->zstd, &output, &inflater->input);

	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return error_set(
			err, "offset 0x%" PRIx64 ": the zstd window is above the limit of %d MiB",
			inflater->input_offset, 1 << (UNPACK_WINDOW_LOG - 20));
	if (ZSTD_isError(result)) {
		stop(walk, inflater->input_offset, "the compressed data is damaged");
		return 0;
	}
	inflater->has_more =
		inflater->input.pos < inflater->input.size || output.pos == output.size;
	take_inflated(walk, chunk, output.dst, output.pos);
	return output.pos < output.size || (folds && chunk->size < chunk->capacity / 2);
}

/* Reading a payload's last byte shows that all of it is there. */
static int skip_payload(struct walk *walk, uint64_t record_offset, uint64_t size, struct error *err)
{
	struct cursor last;

	walk->offset = add_saturating(walk->offset, size);
	if (window_view(&walk->window, walk->offset - 1, 1, &last, err))
		return -1;
	if (!last.left)
		stop_at_cut(walk, record_offset, "the data that follows this record");
	return 0;
}

/* The slow way, through the window, which copes with every kind of record and with the end. */
static int take_one_record(struct walk *walk, struct chunk *chunk, struct error *err)
{
	struct record_header header;
	struct cursor record;
	int found = window_record(&walk->window, walk->offset, &header, &record, err);

	if (found <= 0) {
		if (!found)
			finish(walk, record);
		return found;
	}
	if (record_is_compressed(header.type)) {
		start_inflating(walk, header, record);
		return chunk->inflated;
	}
	if (!make_room(chunk, header.size))
		return 0;

	uint8_t *copy = memcpy(chunk->bytes + chunk->size, record.at, header.size);
	uint64_t payload = record_payload_size(copy, header, record.swap);

	chunk->size += header.size;
	intake_record(&walk->intake, chunk, copy, header, walk->offset);
	walk->offset += header.size;
	return payload && skip_payload(walk, record.file_offset, payload, err) ? -1 : 1;
}

/* The fast way: the file is read straight into the chunk, and decoded where it lands. */
static int take_many_records(struct walk *walk, struct chunk *chunk, struct error *err)
{
	size_t start = chunk->size, got;

	if (window_read(&walk->window, walk->offset, chunk->bytes + start, chunk->capacity - start,
			&got, err))
		return -1;
	chunk->size += got;

	size_t end = intake_in_place(&walk->intake, chunk, start, walk->offset - start);

	walk->offset += end - start;
	window_put_back(&walk->window, walk->offset, chunk->bytes + end, chunk->size - end);
	chunk->size = end;
	return 0;
}

/* Folds as many bytes as a chunk holds, mapped if they can be. The records are the same if not. */
static int fold_some(struct walk *walk, struct chunk *chunk, struct error *err)
{
	const struct source *source = walk->window.source;
	uint64_t start = walk->offset;
	size_t size = MIN(chunk->capacity, elapsed(start, MIN(walk->window.end, source->size)));
	const uint8_t *mapped = mapping_enter(&walk->mapping, source, start, size);
	struct cursor view = cursor_over(mapped, size, start, false);

	if (!mapped && window_view(&walk->window, start, size, &view, err))
		return -1;
	walk->offset += intake_folding(&walk->intake, chunk, view);
	if (mapped && !mapping_leave(&walk->mapping))
		return error_set(err,
				 "offset 0x%" PRIx64
				 ": the file shrank or its disk failed while it was being read; "
				 "read it again when nothing writes to it",
				 start);
	return 0;
}

/* The fast way where pairs are folded: the file is looked at in place, and only the rest is copied.
 */
static int fold_many_records(struct walk *walk, struct chunk *chunk, struct error *err)
{
	uint64_t start;

	do {
		start = walk->offset;
		if (fold_some(walk, chunk, err))
			return -1;
	} while (walk->offset - start > chunk->capacity / 2 && folder_has_room(chunk));
	return 0;
}

static int fill(struct walk *walk, struct chunk *chunk, struct error *err)
{
	int more = 1;

	chunk->inflated = walk->inflater.zstd;
	if (!chunk->inflated) {
		if ((walk->intake.folder ? fold_many_records : take_many_records)(walk, chunk, err))
			return -1;
		if (chunk_read_size(chunk) > chunk->capacity / 2)
			return 0;
	}
	while (more > 0 && !walk->ended)
		more = walk->inflater.has_more ? inflate_some(walk, chunk, err)
					       : take_one_record(walk, chunk, err);
	return MIN(more, 0);
}

int walk_next(struct walk *walk, struct chunk **chunk, struct error *err)
{
	*chunk = NULL;
	if (walk->ended)
		return 0;

	struct chunk *filled = chunk_get(walk->pool);

	if (fill(walk, filled, err)) {
		chunk_put(walk->pool, filled);
		return error_context(err, "%s", walk->window.source->name);
	}
	if (walk->ended)
		release_buffers(walk);
	intake_seal(&walk->intake, filled);
	filled->end_offset = walk->offset;
	*chunk = filled;
	return 1;
}
