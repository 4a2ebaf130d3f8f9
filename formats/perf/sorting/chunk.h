/* A stretch of one file's records, decoded. It is small enough to stay in cache while that is done.
 */
#ifndef FORMATS_PERF_SORTING_CHUNK_H
#define FORMATS_PERF_SORTING_CHUNK_H

#include <pthread.h>

#include "formats/perf/sorting/pairs.h"

/* Records that are already in time order, and either all timed or all untimed. */
struct chunk_run {
	struct chunk *chunk;
	const struct perf_record *at; /* the oldest that is left */
	uint32_t left;
	int32_t step; /* -1 where the file has them newest first */
};

struct chunk {
	uint8_t *bytes;
	size_t size, capacity;
	size_t folded_size;		 /* of its pairs, whose bytes it does not have */
	VEC(struct perf_record) records; /* in file order */
	VEC(struct pair) pairs;		 /* its records point here, so room is made first */
	VEC(struct chunk_run) runs;

	/* Records of equal time are ordered by a number: their own here, or else counted from this.
	 */
	VEC(uint64_t) sequences;
	uint64_t first_sequence;

	uint64_t first_ns;   /* of its timed records; 0 when there are none */
	uint64_t settled_ns; /* by the rounds so far, no later record is older than this */
	uint64_t end_offset; /* how far its file had been read */
	bool inflated;	     /* its bytes are not those of the file */

	uint32_t runs_left; /* to be merged */
	bool reloaded;	    /* from the shelf */
	struct chunk *next; /* in whatever list holds it */
};

static inline uint64_t chunk_run_sequence(const struct chunk_run *run)
{
	const struct chunk *chunk = run->chunk;
	size_t index = run->at - chunk->records.items;

	return chunk->sequences.count ? chunk->sequences.items[index]
				      : chunk->first_sequence + index;
}

/* Chunks are used again, which spares page faults and keeps them in cache. Safe from any thread. */
struct chunk_pool {
	pthread_mutex_t lock;
	struct chunk *spare;
	size_t spare_count;
	size_t chunk_size;
};

void chunk_pool_init(struct chunk_pool *pool, size_t chunk_size);
void chunk_pool_fini(struct chunk_pool *pool);

/* An empty chunk with room for the pool's size. */
struct chunk *chunk_get(struct chunk_pool *pool);

/* Takes back a list of chunks, which may be empty. */
void chunk_put(struct chunk_pool *pool, struct chunk *list);

/* Makes room in a chunk that has no records yet. */
void chunk_reserve(struct chunk *chunk, size_t capacity);

/* The bytes of records that it was made from. */
static inline size_t chunk_read_size(const struct chunk *chunk)
{
	return chunk->size + chunk->folded_size;
}

/* Fills in the runs and first_ns. */
void chunk_find_runs(struct chunk *chunk);

/* All the memory that it holds, by a count that does not depend on what it was used for before. */
size_t chunk_footprint(const struct chunk *chunk);

#endif
