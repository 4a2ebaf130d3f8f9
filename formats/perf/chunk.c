#include "formats/perf/chunk.h"

#include "formats/perf/bounds.h"

#define SPARE_BYTES (4 * MIB)

static void chunk_free(struct chunk *chunk)
{
	vec_fini(&chunk->records);
	vec_fini(&chunk->runs);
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
		.runs = { chunk->runs.items, 0, chunk->runs.capacity },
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

static void reverse(struct perf_record *first, struct perf_record *last)
{
	for (; first < last; first++, last--) {
		struct perf_record kept = *first;

		*first = *last;
		*last = kept;
	}
}

static size_t run_end(struct perf_record *records, size_t start, size_t count)
{
	size_t end = start + 1;

	if (!records[start].time_ns) {
		while (end < count && !records[end].time_ns)
			end++;
		return end;
	}
	while (end < count && records[end].time_ns >= records[end - 1].time_ns)
		end++;
	if (end > start + 1)
		return end;

	/* Only a strict fall is reversed, so that equal times keep their order. */
	while (end < count && records[end].time_ns &&
	       records[end].time_ns < records[end - 1].time_ns)
		end++;
	reverse(&records[start], &records[end - 1]);
	return end;
}

void chunk_find_runs(struct chunk *chunk)
{
	struct perf_record *records = chunk->records.items;

	for (size_t start = 0, end; start < chunk->records.count; start = end) {
		end = run_end(records, start, chunk->records.count);
		vec_push(&chunk->runs, (struct chunk_run){ start, end });
		chunk->first_ns = earliest_time(chunk->first_ns, records[start].time_ns);
		chunk->last_ns = MAX(chunk->last_ns, records[end - 1].time_ns);
	}
}
