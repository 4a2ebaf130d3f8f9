#include "analyzer/modules/holders/queues.h"

/* In intervals. */
#define PAGE_LENGTH ((size_t)1024)
#define LOG_LENGTH_MAX (16 * PAGE_LENGTH)
#define TRIM_FROM 256

static void drop_pages(struct queues *queues, struct queue *queue, size_t count)
{
	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		spill_drop(queues->spill, queue->pages.items[i]);
	queue->pages.count -= count;
	memmove(queue->pages.items, queue->pages.items + count,
		queue->pages.count * sizeof(*queue->pages.items));
}

void queues_fini(struct queues *queues)
{
	vec_each(queue, &queues->all) {
		drop_pages(queues, queue, queue->pages.count);
		vec_fini(&queue->pages);
		vec_fini(&queue->log);
	}
	vec_fini(&queues->all);
	vec_fini(&queues->places);
	free(queues->page);
}

static uint32_t new_queue(struct queues *queues, const struct wait *wait)
{
	if (!queues->free) {
		(void)vec_add(&queues->all);
		queues->free = queues->all.count;
	}

	uint32_t id = queues->free - 1;
	struct queue *queue = &queues->all.items[id];

	queues->free = queue->newest;
	queue->lock = wait->lock;
	queue->since_ns = queue->taken_ns = wait->begin_ns;
	queue->state = QUEUE_NEW;
	queue->arrival_ns = 0;
	queue->owner_pending = queue->owner_waited = false;
	queue->newest = queue->oldest = NO_ID;
	queue->log_start += queue->log.count;
	queue->log.count = 0;
	queue->trim_at = TRIM_FROM;
	return id;
}

uint32_t queues_join(struct queues *queues, uint32_t id, const struct wait *wait)
{
	if (id == NO_ID)
		id = new_queue(queues, wait);

	struct queue *queue = &queues->all.items[id];

	*vec_get(&queues->places, wait->slot) = (struct place_in_queue){
		.range = { .first = queue->log_start + queue->log.count,
			   .begin_ns = wait->begin_ns,
			   .queue = id,
			   .instance = wait->instance },
		.newer = NO_ID,
		.older = queue->newest,
	};
	*(queue->newest == NO_ID ? &queue->oldest : &queues->places.items[queue->newest].newer) =
		wait->slot;
	queue->newest = wait->slot;
	queue->waiters++;
	if (!queue->arrival_ns)
		queue->arrival_ns = wait->begin_ns;
	return id;
}

static uint64_t pages_start(const struct queue *queue)
{
	return queue->log_start - queue->pages.count * PAGE_LENGTH;
}

/* Drops what no wait needs, and spills the start of a log that is still too long. */
static void trim(struct queues *queues, struct queue *queue)
{
	uint64_t needed = queues->places.items[queue->oldest].range.first;
	size_t gone = elapsed(queue->log_start, needed);

	drop_pages(queues, queue,
		   (MIN(needed, queue->log_start) - pages_start(queue)) / PAGE_LENGTH);
	for (; queue->log.count - gone > LOG_LENGTH_MAX; gone += PAGE_LENGTH)
		vec_push(&queue->pages, spill_put(queues->spill, queue->log.items + gone,
						  PAGE_LENGTH * sizeof(*queue->log.items)));
	queue->log_start += gone;
	queue->log.count -= gone;
	memmove(queue->log.items, queue->log.items + gone,
		queue->log.count * sizeof(*queue->log.items));
	queue->trim_at = MAX(2 * queue->log.count, TRIM_FROM);
}

void queues_make_room(struct queues *queues, struct queue *queue)
{
	if (queue->log.count >= queue->trim_at)
		trim(queues, queue);
	vec_reserve(&queue->log, queue->log.count + 1);
}

const struct hold_interval *queues_read_back(struct queues *queues, uint32_t id, uint64_t number)
{
	const struct queue *queue = &queues->all.items[id];
	size_t page = (number - pages_start(queue)) / PAGE_LENGTH;
	uint64_t start = pages_start(queue) + page * PAGE_LENGTH;

	if (!queues->page)
		queues->page = xcalloc(PAGE_LENGTH, sizeof(*queues->page));
	if (queues->page_queue != id + 1 || queues->page_start != start)
		spill_get(queues->spill, queue->pages.items[page], queues->page);
	queues->page_queue = id + 1;
	queues->page_start = start;
	return &queues->page[number - start];
}

void queues_forget(struct queues *queues, uint32_t slot)
{
	struct place_in_queue *places = queues->places.items, *place = &places[slot];
	struct queue *queue = &queues->all.items[place->range.queue];

	*(place->newer == NO_ID ? &queue->newest : &places[place->newer].older) = place->older;
	*(place->older == NO_ID ? &queue->oldest : &places[place->older].newer) = place->newer;
	if (queue->oldest != NO_ID)
		return;
	drop_pages(queues, queue, queue->pages.count);
	queue->newest = queues->free;
	queues->free = place->range.queue + 1;
}
