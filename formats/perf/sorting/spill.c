#include "formats/perf/sorting/spill.h"

#include "formats/perf/records/record_decoder.h"
#include "formats/perf/sorting/pairs.h"

/*
 * In the temporary file each record follows one of these. Pairs are kept there as they are, after
 * their struct perf_record. From the capture's own file they come back as samples.
 */
struct tag {
	uint64_t file_offset, sequence, is_pairs;
};

#define TAG_SIZE sizeof(struct tag)

struct piece {
	struct source *file; /* NULL for the temporary file */
	uint64_t offset, first_sequence;
	uint32_t size, records;
};

void shelf_init(struct shelf *shelf, const struct capture *capture, size_t piece_size)
{
	*shelf = (struct shelf){ .capture = capture };
	chunk_pool_init(&shelf->pool, piece_size);
}

void shelf_fini(struct shelf *shelf)
{
	vec_each(item, &shelf->pieces)
		free(item->value);
	vec_fini(&shelf->pieces);
	free(shelf->open_piece.value);
	vec_fini(&shelf->staged);
	vec_fini(&shelf->free_slots);
	source_free(shelf->spill);
	chunk_pool_fini(&shelf->pool);
}

/* Slots are used again, so the file grows with what is on the shelf, not with the capture. */
static int write_staged(struct shelf *shelf, struct piece *piece, struct error *err)
{
	if (!shelf->spill)
		shelf->spill = source_temporary(err);
	if (!shelf->spill)
		return -1;
	if (shelf->free_slots.count) {
		piece->offset = shelf->free_slots.items[--shelf->free_slots.count];
	} else {
		piece->offset = shelf->slots_end;
		shelf->slots_end +=
			MAX(shelf->pool.chunk_size, 68 * KIB); /* fits any timed record */
	}
	shelf->staged.count = 0;
	return source_write(shelf->spill, piece->offset, shelf->staged.items, piece->size, err);
}

int shelf_close(struct shelf *shelf, struct error *err)
{
	struct piece *piece = shelf->open_piece.value;

	if (!piece)
		return 0;
	heap_push(&shelf->pieces, shelf->open_piece);
	shelf->open_piece.value = NULL;
	shelf->bytes += piece->size;
	if (!piece->file && write_staged(shelf, piece, err))
		return error_context(err, "%s", shelf->capture->meta.name);
	return 0;
}

static size_t shelved_size(const struct perf_record *record, const struct source *file)
{
	return !file && record->type == PERF_RECORD_PAIRS
		       ? sizeof(*record) + record->pair_count * sizeof(struct pair)
		       : record->size;
}

/* A piece of a file may span FINISHED_ROUND, which is too small to hide a payload or a sample. */
static bool continues(const struct shelf *shelf, const struct piece *piece,
		      const struct perf_record *record, const struct source *file)
{
	uint64_t start = file ? record->file_offset - piece->offset : piece->size + TAG_SIZE;

	return piece->file == file && start - piece->size <= PERF_RECORD_HEADER_SIZE &&
	       start + shelved_size(record, file) <= shelf->pool.chunk_size;
}

static void stage(struct shelf *shelf, const struct perf_record *record, uint64_t sequence)
{
	struct tag tag = { record->file_offset, sequence, record->type == PERF_RECORD_PAIRS };
	size_t size = shelved_size(record, NULL);

	vec_reserve(&shelf->staged, shelf->staged.count + TAG_SIZE + size);

	uint8_t *at = mempcpy(shelf->staged.items + shelf->staged.count, &tag, TAG_SIZE);

	if (tag.is_pairs)
		memcpy(mempcpy(at, record, sizeof(*record)), record->pairs, size - sizeof(*record));
	else
		memcpy(at, record->bytes, size);
	shelf->staged.count += TAG_SIZE + size;
}

int shelf_put(struct shelf *shelf, const struct perf_record *record, uint64_t sequence,
	      struct source *file, struct error *err)
{
	struct piece *piece = shelf->open_piece.value;

	if (!piece || !continues(shelf, piece, record, file)) {
		if (shelf_close(shelf, err))
			return -1;
		piece = xmalloc(sizeof(*piece));
		*piece = (struct piece){ .file = file,
					 .offset = record->file_offset,
					 .first_sequence = sequence };
		shelf->open_piece = (struct heap_item){ TIME_NEVER, 0, piece };
	}
	if (!file)
		stage(shelf, record, sequence);
	piece->size =
		file ? record->file_offset + record->size - piece->offset : shelf->staged.count;
	piece->records += file ? records_in_file(record) : 1;
	if (record->time_ns < shelf->open_piece.time_ns)
		shelf->open_piece = (struct heap_item){ record->time_ns, sequence, piece };
	return 0;
}

/* Returns the record's size, or 0 if there is none. What is not timed was not shelved. */
static size_t decode_one(const struct capture *capture, struct chunk *chunk, size_t at,
			 uint64_t file_offset)
{
	if (at + PERF_RECORD_HEADER_SIZE > chunk->size)
		return 0;

	struct record_header header = record_header_at(chunk->bytes + at, capture->meta.swap);
	struct perf_record *record = &chunk->records.items[chunk->records.count];

	if (!record_header_is_plausible(header) || header.size > chunk->size - at)
		return 0;
	record_start(record, chunk->bytes + at, header, file_offset);
	chunk->records.count +=
		decode_record(&capture->meta, &capture->events, record) && record->time_ns;
	return header.size;
}

/* Returns the bytes taken, or 0 if they are not all there. */
static size_t restore_pairs(struct chunk *chunk, size_t at)
{
	struct perf_record record;

	if (chunk->size - at < sizeof(record))
		return 0;
	memcpy(&record, chunk->bytes + at, sizeof(record));

	size_t size = shelved_size(&record, NULL);

	if (chunk->size - at < size)
		return 0;
	vec_reserve(&chunk->pairs, chunk->size / sizeof(struct pair));
	record.pairs = memcpy(chunk->pairs.items + chunk->pairs.count,
			      chunk->bytes + at + sizeof(record), size - sizeof(record));
	chunk->pairs.count += record.pair_count;
	chunk->records.items[chunk->records.count++] = record;
	return size;
}

static void decode_tagged(const struct capture *capture, const struct piece *piece,
			  struct chunk *chunk)
{
	struct tag tag;

	for (size_t at = 0, size = 1;
	     size && chunk->records.count < piece->records && at + TAG_SIZE <= chunk->size;
	     at += TAG_SIZE + size) {
		memcpy(&tag, chunk->bytes + at, TAG_SIZE);
		vec_push(&chunk->sequences, tag.sequence);
		size = tag.is_pairs ? restore_pairs(chunk, at + TAG_SIZE)
				    : decode_one(capture, chunk, at + TAG_SIZE, tag.file_offset);
	}
}

static void decode_in_place(const struct capture *capture, const struct piece *piece,
			    struct chunk *chunk)
{
	struct sample_stretch stretch = {
		.bytes_end = chunk->bytes + chunk->size,
		.records_end = chunk->records.items + piece->records,
	};

	for (size_t at = 0, size = 1; size && chunk->records.count < piece->records; at += size) {
		stretch.bytes = chunk->bytes + at;
		stretch.record = chunk->records.items + chunk->records.count;
		stretch.file_offset = piece->offset + at;
		if (!capture->meta.swap)
			decode_usual_samples(&capture->events, &stretch);
		at = stretch.bytes - chunk->bytes;
		chunk->records.count = stretch.record - chunk->records.items;
		size = stretch.record < stretch.records_end
			       ? decode_one(capture, chunk, at, stretch.file_offset)
			       : 0;
	}
}

static int reload(struct shelf *shelf, const struct piece *piece, struct chunk *chunk,
		  struct error *err)
{
	chunk_reserve(chunk, piece->size);
	if (source_read(piece->file ? piece->file : shelf->spill, piece->offset, chunk->bytes,
			piece->size, &chunk->size, err))
		return -1;
	if (!piece->file)
		vec_push(&shelf->free_slots, piece->offset);
	vec_reserve(&chunk->records, piece->records);
	(piece->file ? decode_in_place : decode_tagged)(shelf->capture, piece, chunk);
	if (chunk->records.count != piece->records)
		return error_set(err,
				 "offset 0x%" PRIx64 ": the file changed while it was being read; "
				 "read it again when nothing writes to it",
				 piece->offset);
	chunk_find_runs(chunk);
	chunk->reloaded = true;
	return 0;
}

int shelf_take(struct shelf *shelf, struct chunk **chunk, struct error *err)
{
	struct heap_item item = heap_pop(&shelf->pieces);
	struct piece *piece = item.value;

	*chunk = chunk_get(&shelf->pool);
	(*chunk)->first_sequence = piece->first_sequence;
	shelf->bytes -= piece->size;

	int status = reload(shelf, piece, *chunk, err);

	if (status) {
		error_prepend(err, "%s",
			      piece->file ? piece->file->name : shelf->capture->meta.name);
		chunk_put(&shelf->pool, *chunk);
	}
	free(piece);
	return status;
}
