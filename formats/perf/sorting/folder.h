/* Finds the pairs of one file; see pairs.h. */
#ifndef FORMATS_PERF_SORTING_FOLDER_H
#define FORMATS_PERF_SORTING_FOLDER_H

#include "formats/perf/records/record_decoder.h"
#include "formats/perf/sorting/chunk.h"
#include "formats/perf/sorting/pairs.h"

/* False if the samples of the two events are not laid out alike. */
bool folder_can_follow(const struct pair_rule *rule, const struct event_set *events);

/* Once its sites take `memory` bytes, the pairs of any other site stay whole. */
struct folder *folder_new(const struct pair_rule *rule, const struct event_set *events,
			  size_t memory);
void folder_free(struct folder *folder);

/* Must see every record of the file that fold_usual_samples does not. */
void folder_note(struct folder *folder, const struct perf_record *record);

/* A chunk that has this many records and pairs in all is given no more bytes to fold. */
static inline size_t folder_most_items(const struct chunk *chunk)
{
	return chunk->capacity / 128;
}

static inline bool folder_has_room(const struct chunk *chunk)
{
	return chunk->records.count + chunk->pairs.count < folder_most_items(chunk);
}

/* Bytes in the host's order that lie outside the chunk, and are no more than its capacity. */
struct fold_input {
	const uint8_t *bytes, *end;
	uint64_t file_offset;
	bool inflated; /* then all records have that offset */
};

static inline void fold_input_skip(struct fold_input *in, size_t size)
{
	in->bytes += size;
	in->file_offset += in->inflated ? 0 : size;
}

/*
 * Takes the usual samples that the input starts with, while there is room, and counts them by
 * event. Those that stay whole are copied to the chunk. Returns their newest time, or 0 if there
 * are none.
 */
uint64_t fold_usual_samples(struct folder *folder, struct fold_input *in, struct chunk *chunk,
			    uint64_t *counts);

#endif
