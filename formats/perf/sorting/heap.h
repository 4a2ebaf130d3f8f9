/*
 * A priority queue that gives the oldest item first. Among items with the same time, it gives the
 * one that came first in the file.
 */
#ifndef FORMATS_PERF_SORTING_HEAP_H
#define FORMATS_PERF_SORTING_HEAP_H

#include "formats/perf/records/record.h"

struct heap_item {
	uint64_t time_ns;
	uint64_t sequence;
	void *value;
};

/* The first item is the top. A zeroed heap is empty, and vec_fini releases one. */
struct time_heap {
	struct heap_item *items;
	size_t count, capacity;
};

static ALWAYS_INLINE bool heap_item_before(const struct heap_item *a, const struct heap_item *b)
{
	return unlikely(a->time_ns == b->time_ns) ? a->sequence < b->sequence
						  : a->time_ns < b->time_ns;
}

static inline uint64_t heap_first_ns(const struct time_heap *heap)
{
	return heap->count ? heap->items[0].time_ns : TIME_NEVER;
}

static inline void heap_push(struct time_heap *heap, struct heap_item item)
{
	size_t at = heap->count;

	vec_reserve(heap, at + 1);
	heap->count++;
	for (; at && heap_item_before(&item, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

static ALWAYS_INLINE void heap_replace_top(struct time_heap *heap, struct heap_item item)
{
	struct heap_item *items = heap->items;
	size_t at = 0, count = heap->count;

	for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
		if (child + 1 < count)
			child += heap_item_before(&items[child + 1], &items[child]);
		if (heap_item_before(&item, &items[child]))
			break;
		items[at] = items[child];
	}
	items[at] = item;
}

static inline struct heap_item heap_pop(struct time_heap *heap)
{
	struct heap_item top = heap->items[0];

	heap->count--;
	heap_replace_top(heap, heap->items[heap->count]);
	return top;
}

#endif
