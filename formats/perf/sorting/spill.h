/*
 * Holds timed records that are too many for memory until their time comes. They are shelved in
 * pieces of some tens of KiB. Of a piece that can be read again from its file, only the place is
 * kept; any other goes to a temporary file.
 */
#ifndef FORMATS_PERF_SORTING_SPILL_H
#define FORMATS_PERF_SORTING_SPILL_H

#include "formats/perf/container/capture.h"
#include "formats/perf/sorting/chunk.h"
#include "formats/perf/sorting/heap.h"

struct shelf {
	const struct capture *capture;
	struct time_heap pieces;
	struct chunk_pool pool; /* of the chunks that pieces come back in */
	uint64_t bytes;		/* on the shelf now */

	struct heap_item open_piece; /* the one being filled; its value is NULL if there is none */
	VEC(uint8_t) staged;	     /* its bytes, if it is bound for the temporary file */
	struct source *spill;
	VEC(uint64_t) free_slots;
	uint64_t slots_end;
};

void shelf_init(struct shelf *shelf, const struct capture *capture, size_t piece_size);
void shelf_fini(struct shelf *shelf);

/* `file` is where the record can be read again, or NULL. Call shelf_close after the last. */
int shelf_put(struct shelf *shelf, const struct perf_record *record, uint64_t sequence,
	      struct source *file, struct error *err);
int shelf_close(struct shelf *shelf, struct error *err);

/* Takes the piece with the oldest record, as a chunk that goes back to the shelf's pool. */
int shelf_take(struct shelf *shelf, struct chunk **chunk, struct error *err);

#endif
