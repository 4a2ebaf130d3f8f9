/* Decodes the records of one file into chunks, counts them, and follows its rounds. */
#ifndef FORMATS_PERF_SORTING_INTAKE_H
#define FORMATS_PERF_SORTING_INTAKE_H

#include "formats/perf/sorting/folder.h"
#include "formats/perf/sorting/record_counts.h"

struct intake {
	const struct capture *capture;
	struct folder *folder; /* NULL unless pairs are folded */
	struct census census;
	uint64_t newest_ns, last_round_newest_ns; /* in this round so far, and in the one before */
	uint64_t settled_ns;
};

void intake_init(struct intake *intake, const struct capture *capture);
void intake_fini(struct intake *intake);

static inline bool record_is_compressed(uint32_t type)
{
	return type == PERF_RECORD_COMPRESSED || type == PERF_RECORD_COMPRESSED2;
}

/* Takes one whole record, whose bytes lie in the chunk. */
void intake_record(struct intake *intake, struct chunk *chunk, const uint8_t *bytes,
		   struct record_header header, uint64_t file_offset);

/*
 * Takes the records that lie in a chunk from `at` on, and returns where it stopped: at one that is
 * not whole, or that needs more than decoding. Those from the file lie `origin` further on there.
 */
size_t intake_in_place(struct intake *intake, struct chunk *chunk, size_t at, uint64_t origin);

/*
 * The same for bytes that lie elsewhere, and a chunk for which folder_has_room. It folds what it
 * can, and copies the rest while that fits. Returns how many bytes it took.
 */
size_t intake_folding(struct intake *intake, struct chunk *chunk, struct cursor bytes);

/* Completes a chunk that has all its records. */
void intake_seal(struct intake *intake, struct chunk *chunk);

#endif
