/* Finds the pairs of one file; see pairs.h. */
#ifndef FORMATS_PERF_FOLDER_H
#define FORMATS_PERF_FOLDER_H

#include "formats/perf/chunk.h"
#include "formats/perf/decode.h"
#include "formats/perf/pairs.h"

/* False if the samples of the two events are not laid out alike. */
bool folder_can_follow(const struct pair_rule *rule, const struct event_set *events);

/* Once its sites take `memory` bytes, the pairs of any other site stay whole. */
struct folder *folder_new(const struct pair_rule *rule, const struct event_set *events,
			  size_t memory);
void folder_free(struct folder *folder);

/* Must see every record of the file that fold_usual_samples does not. */
void folder_note(struct folder *folder, const struct perf_record *record);

/* How many records and pairs a chunk takes in all, at most. A streak may go beyond. */
static inline size_t folder_most_items(const struct chunk *chunk)
{
	return chunk->capacity / 64;
}

static inline bool folder_has_room(const struct chunk *chunk)
{
	return chunk->records.count + chunk->pairs.count < folder_most_items(chunk);
}

/* Bytes of the file, in the host's byte order, that lie outside the chunk. */
struct fold_input {
	const uint8_t *bytes, *end;
	uint64_t file_offset;
};

/*
 * Takes the usual samples that the input starts with, while there is room, and counts them by
 * event. Those that stay whole are copied to the chunk. Returns their newest time, or 0 if there
 * are none.
 */
uint64_t fold_usual_samples(struct folder *folder, struct fold_input *in, struct chunk *chunk,
			    uint64_t *counts);

#endif
