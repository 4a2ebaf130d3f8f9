/*
 * Keeps a queue of the open waits for each lock, and a log of who held the lock meanwhile. Each
 * hold interval is logged once, however many tasks are waiting. A wait refers to a range of that
 * log.
 *
 * The log reaches back to the oldest open wait. If it grows long, as it does behind a wait that
 * never ends, its start goes to a temporary file.
 */
#ifndef ANALYZER_MODULES_HOLDERS_QUEUES_H
#define ANALYZER_MODULES_HOLDERS_QUEUES_H

#include "analyzer/model/hold_interval.h"
#include "formats/base/spill.h"

struct queue {
	uint32_t lock, waiters;
	uint64_t since_ns;   /* where the next interval begins */
	uint64_t arrival_ns; /* when a waiter first found the lock taken since then; or 0 */
	bool owner_waited;   /* one of its waiters has got the lock */
	bool owner_pending;  /* its latest owner is to be charged by hand-off */
	uint64_t taken_ns;   /* when a waiter last got the lock, or the queue began */
	enum {
		QUEUE_NEW,  /* nobody has been seen to let go of the lock, or to take it */
		QUEUE_FREE, /* the last that was seen is a release */
		QUEUE_TAKEN,
		QUEUE_LETTING_IN, /* readers, of whom the first has resumed */
	} state;
	struct hold_intervals log; /* the end of the log, at least */

	/* Private. Intervals are numbered, and no number is used twice. */
	uint32_t newest, oldest; /* places; `newest` also links the free queues */
	uint64_t log_start;
	VEC(struct spilled) pages; /* what comes just before `log` */
	size_t trim_at;
};

/* The part of a queue's log that was written during a wait. */
struct log_range {
	uint64_t first, end;
	uint64_t begin_ns, end_ns; /* of the wait */
	uint32_t queue, instance;
	bool ends_in_handover; /* after its last interval */
};

/* One wait's place in a queue, by its slot. */
struct place_in_queue {
	struct log_range range;
	uint32_t newer, older;
};

/* Start one as { .spill = spill }. */
struct queues {
	struct spill *spill;
	VEC(struct queue) all;
	VEC(struct place_in_queue) places;
	uint32_t free; /* plus one */

	/* The page that was last read back, and a shortened interval. */
	struct hold_interval *page;
	uint64_t page_start;
	uint32_t page_queue; /* plus one */
	struct hold_interval clipped;
};

void queues_fini(struct queues *queues);

/* Joins a queue, or a new one if `id` is NO_ID, and returns its id. Queues may move. */
uint32_t queues_join(struct queues *queues, uint32_t id, const struct wait *wait);

/* Private. */
void queues_make_room(struct queues *queues, struct queue *queue);

/*
 * Makes room for an interval that begins no sooner than the last one ended. Fill it in, and then
 * raise log.count to keep it.
 */
static ALWAYS_INLINE struct hold_interval *queues_next_interval(struct queues *queues,
								struct queue *queue)
{
	if (unlikely(queue->log.count >= MIN(queue->trim_at, queue->log.capacity)))
		queues_make_room(queues, queue);
	return &queue->log.items[queue->log.count];
}

/* Ends a wait's range, and returns it. It can be read until queues_forget. */
static ALWAYS_INLINE struct log_range *queues_leave(struct queues *queues, struct queue *queue,
						    const struct wait *wait)
{
	struct log_range *range = &queues->places.items[wait->slot].range;

	range->end = queue->log_start + queue->log.count;
	range->end_ns = wait->end_ns;
	queue->waiters--;
	return range;
}

void queues_forget(struct queues *queues, uint32_t slot);

/* Private. */
const struct hold_interval *queues_read_back(struct queues *queues, uint32_t id, uint64_t number);

/* Whether an interval of a wait's range is part of the wait. A task is never behind itself. */
static ALWAYS_INLINE bool range_takes(const struct log_range *range,
				      const struct hold_interval *interval)
{
	return interval->end_ns > MAX(interval->begin_ns, range->begin_ns) &&
	       interval->end_ns <= range->end_ns && interval->instance != range->instance;
}

/*
 * The part of the wait that an interval of its range covers, or NULL if that is none. It is valid
 * until the next call.
 */
static ALWAYS_INLINE const struct hold_interval *
queues_read(struct queues *queues, const struct log_range *range, uint64_t number)
{
	const struct queue *queue = &queues->all.items[range->queue];
	const struct hold_interval *interval =
		likely(number >= queue->log_start) ? &queue->log.items[number - queue->log_start]
						   : queues_read_back(queues, range->queue, number);

	if (!range_takes(range, interval))
		return NULL;
	if (interval->begin_ns >= range->begin_ns)
		return interval;
	queues->clipped = *interval;
	queues->clipped.begin_ns = range->begin_ns;
	return &queues->clipped;
}

#endif
