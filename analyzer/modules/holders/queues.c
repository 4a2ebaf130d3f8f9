#include "analyzer/modules/holders/queues.h"

/*
 * When n tasks queue and each takes its turn, there are n * n / 2 pairs of waiter and holder. Each
 * event pays for some intervals, and there is credit for a few deep queues beyond that.
 */
#define INTERVALS_PAID 64
#define DEBT_MAX (1 << 20)

/* A log is emptied into its waits when it is this much longer than they are many. */
#define LOG_SLACK 1024

void queues_fini(struct queues *queues)
{
	vec_each(queue, &queues->all)
		vec_fini(&queue->log);
	vec_each(place, &queues->places)
		vec_fini(&place->taken);
	vec_fini(&queues->all);
	vec_fini(&queues->places);
}

static uint32_t new_queue(struct queues *queues, const struct wait *wait)
{
	if (!queues->free) {
		(void)vec_add(&queues->all);
		queues->free = queues->all.count;
	}

	uint32_t id = queues->free - 1;
	struct queue *queue = &queues->all.items[id];

	queues->free = queue->first;
	*queue = (struct queue){
		.lock = wait->lock, .since_ns = wait->begin_ns, .first = NO_ID, .log = queue->log
	};
	queue->log.count = 0;
	return id;
}

static void pay(struct queues *queues)
{
	queues->debt -= MIN(queues->debt, INTERVALS_PAID);
}

uint32_t queues_join(struct queues *queues, uint32_t id, const struct wait *wait)
{
	if (id == NO_ID)
		id = new_queue(queues, wait);
	vec_extend(&queues->places, (size_t)wait->slot + 1);

	struct queue *queue = &queues->all.items[id];
	struct place_in_queue *place = &queues->places.items[wait->slot];

	*place = (struct place_in_queue){ .queue = id,
					  .previous = NO_ID,
					  .next = queue->first,
					  .begin_ns = wait->begin_ns,
					  .first_interval = queue->log.count,
					  .taken = place->taken };
	place->taken.count = 0;
	if (queue->first != NO_ID)
		queues->places.items[queue->first].previous = wait->slot;
	queue->first = wait->slot;
	queue->waiters++;
	if (!queue->arrival_ns)
		queue->arrival_ns = wait->begin_ns;
	pay(queues);
	return id;
}

static void take(struct place_in_queue *place, const struct hold_interval *interval)
{
	if (interval->end_ns <= place->begin_ns)
		return;
	vec_push(&place->taken, *interval);
	place->taken.items[place->taken.count - 1].begin_ns =
		MAX(interval->begin_ns, place->begin_ns);
}

/* The first interval from `low` on that ends after a time. */
static size_t search(const struct hold_intervals *log, size_t low, uint64_t time_ns)
{
	size_t high = log->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (log->items[middle].end_ns > time_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Evenly spaced probes cannot miss a long interval, and those are the ones that matter. */
static void take_long(struct place_in_queue *place, const struct queue *queue)
{
	const struct hold_intervals *log = &queue->log;
	size_t next = place->first_interval;
	uint64_t from_ns = MAX(place->begin_ns, log->items[next].begin_ns);
	uint64_t step_ns = elapsed(from_ns, log->items[log->count - 1].end_ns) / QUEUE_PROBES;

	place->thinned = true;
	for (unsigned i = 0; i <= QUEUE_PROBES && queue->longest_ns >= step_ns; i++) {
		next = search(log, next, from_ns + i * step_ns);
		if (next < log->count && interval_length_ns(&log->items[next]) >= step_ns)
			take(place, &log->items[next++]);
	}
}

static void take_log(struct queues *queues, struct place_in_queue *place, const struct queue *queue)
{
	size_t count = queue->log.count - place->first_interval;

	if (count > INTERVALS_PAID && (queues->frugal || queues->debt + count > DEBT_MAX)) {
		take_long(place, queue);
		return;
	}
	queues->debt += count;
	for (size_t i = place->first_interval; i < queue->log.count; i++)
		take(place, &queue->log.items[i]);
}

/* A queue that is never empty would otherwise remember every release. */
static void empty_log(struct queues *queues, struct queue *queue)
{
	for (uint32_t slot = queue->first; slot != NO_ID; slot = queues->places.items[slot].next) {
		struct place_in_queue *place = &queues->places.items[slot];

		take_log(queues, place, queue);
		place->first_interval = 0;
		if (!queues->keeps_times && place->taken.count > 2 * place->condensed + LOG_SLACK) {
			intervals_condense(&place->taken);
			place->condensed = place->taken.count;
		}
	}
	queue->log.count = 0;
	queue->longest_ns = 0;
}

void queues_note(struct queues *queues, struct queue *queue, const struct hold_interval *interval)
{
	if (unlikely(queue->log.count > 2 * (size_t)queue->waiters + LOG_SLACK))
		empty_log(queues, queue);
	vec_push(&queue->log, *interval);
	queue->longest_ns = MAX(queue->longest_ns, interval_length_ns(interval));
	pay(queues);
}

size_t queues_leave(struct queues *queues, uint32_t slot)
{
	struct place_in_queue *place = &queues->places.items[slot];
	struct queue *queue = &queues->all.items[place->queue];
	size_t fresh = place->taken.count;

	take_log(queues, place, queue);
	if (place->next != NO_ID)
		queues->places.items[place->next].previous = place->previous;
	if (place->previous != NO_ID)
		queues->places.items[place->previous].next = place->next;
	else
		queue->first = place->next;
	if (!--queue->waiters) {
		queue->first = queues->free;
		queues->free = place->queue + 1;
	}
	place->queue = NO_ID;
	return fresh;
}
