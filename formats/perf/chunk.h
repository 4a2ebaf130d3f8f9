/* A stretch of one file's records, decoded. It is small enough to stay in cache while that is done.
 */
#ifndef FORMATS_PERF_CHUNK_H
#define FORMATS_PERF_CHUNK_H

#include <pthread.h>

#include "formats/perf/record.h"

/* Records that are already in time order, and either all timed or all untimed. */
struct chunk_run {
	uint32_t start, end;
};

struct chunk {
	uint8_t *bytes;
	size_t size, capacity;
	VEC(struct perf_record) records; /* in file order, until chunk_find_runs reverses some */
	VEC(struct chunk_run) runs;

	uint64_t first_ns, last_ns; /* of its timed records; 0 when there are none */
	uint64_t settled_ns;	    /* by the rounds so far, no later record is older than this */
	uint64_t end_offset;	    /* how far its file had been read */
	bool inflated;		    /* its bytes are not those of the file */

	uint32_t users;	    /* runs that are not used up */
	struct chunk *next; /* in whatever list holds it */
};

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

/* Fills in the runs and the times. Records that run newest first are reversed, to make one run. */
void chunk_find_runs(struct chunk *chunk);

#endif
