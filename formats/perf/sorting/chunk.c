#include "formats/perf/sorting/chunk.h"

#include "formats/perf/records/bounds.h"

#define SPARE_BYTES (4 * MIB)

static void chunk_free(struct chunk *chunk)
{
	vec_fini(&chunk->records);
	vec_fini(&chunk->pairs);
	vec_fini(&chunk->runs);
	vec_fini(&chunk->sequences);
	free(chunk->bytes);
	free(chunk);
}

void chunk_pool_init(struct chunk_pool *pool, size_t chunk_size)
{
	*pool = (struct chunk_pool){ .chunk_size = chunk_size };
	pthread_mutex_init(&pool->lock, NULL);
}

void chunk_pool_fini(struct chunk_pool *pool)
{
	for (struct chunk *next; pool->spare; pool->spare = next) {
		next = pool->spare->next;
		chunk_free(pool->spare);
	}
	pthread_mutex_destroy(&pool->lock);
}

struct chunk *chunk_get(struct chunk_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	struct chunk *chunk = pool->spare;

	if (chunk) {
		pool->spare = chunk->next;
		pool->spare_count--;
	}
	pthread_mutex_unlock(&pool->lock);

	if (!chunk)
		chunk = xcalloc(1, sizeof(*chunk));
	*chunk = (struct chunk){
		.bytes = chunk->bytes,
		.capacity = chunk->capacity,
		.records = { chunk->records.items, 0, chunk->records.capacity },
		.pairs = { chunk->pairs.items, 0, chunk->pairs.capacity },
		.runs = { chunk->runs.items, 0, chunk->runs.capacity },
		.sequences = { chunk->sequences.items, 0, chunk->sequences.capacity },
	};
	chunk_reserve(chunk, pool->chunk_size);
	return chunk;
}

void chunk_put(struct chunk_pool *pool, struct chunk *list)
{
	if (!list)
		return;
	pthread_mutex_lock(&pool->lock);
	for (struct chunk *next; list; list = next) {
		next = list->next;
		if (list->capacity != pool->chunk_size ||
		    pool->spare_count >= SPARE_BYTES / pool->chunk_size) {
			chunk_free(list);
			continue;
		}
		list->next = pool->spare;
		pool->spare = list;
		pool->spare_count++;
	}
	pthread_mutex_unlock(&pool->lock);
}

void chunk_reserve(struct chunk *chunk, size_t capacity)
{
	if (capacity <= chunk->capacity)
		return;
	chunk->bytes = xreallocarray(chunk->bytes, capacity, 1);
	chunk->capacity = capacity;
}

static size_t rising_end(const struct perf_record *records, size_t start, size_t count)
{
	size_t end = start + 1;

	if (!records[start].time_ns)
		while (end < count && !records[end].time_ns)
			end++;
	else
		while (end < count && records[end].time_ns >= records[end - 1].time_ns)
			end++;
	return end;
}

/* Only a strict fall may be read backwards, so that equal times keep their order. */
static size_t falling_end(const struct perf_record *records, size_t start, size_t count)
{
	size_t end = start + 1;

	while (end < count && records[end].time_ns &&
	       records[end].time_ns < records[end - 1].time_ns)
		end++;
	return end;
}

void chunk_find_runs(struct chunk *chunk)
{
	const struct perf_record *records = chunk->records.items;
	size_t count = chunk->records.count;

	for (size_t start = 0, end; start < count; start = end) {
		end = falling_end(records, start, count);

		bool falls = end > start + 1;

		if (!falls)
			end = rising_end(records, start, count);

		const struct perf_record *oldest = &records[falls ? end - 1 : start];

		vec_push(&chunk->runs, (struct chunk_run){ .chunk = chunk,
							   .at = oldest,
							   .left = end - start,
							   .step = falls ? -1 : 1 });
		chunk->first_ns = earliest_time(chunk->first_ns, oldest->time_ns);
	}
}

size_t chunk_footprint(const struct chunk *chunk)
{
	/* Fixed figures, so that every host gives up on memory at the same record. */
	enum {
		RECORD_COST = 56,
		PAIR_COST = 32,
		RUN_COST = 64
	};

	return chunk->capacity + chunk->records.count * RECORD_COST +
	       chunk->pairs.count * PAIR_COST + chunk->runs.count * RUN_COST;
}
