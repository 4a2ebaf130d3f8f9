/* Reads the hold intervals of one wait: who had the lock for each part of it. */
#ifndef ANALYZER_MODULES_HOLDERS_WAIT_HOLDS_H
#define ANALYZER_MODULES_HOLDERS_WAIT_HOLDS_H

#include "analyzer/modules/holders/queues.h"

/*
 * The intervals are either in an array, or still in a queue's log. A copy can be read on its own.
 * Zeroed, there are none.
 */
struct wait_holds {
	const struct hold_interval *next, *end;

	struct queues *queues;
	const struct log_range *range;
	uint64_t left; /* at the end of the range */
};

/* Reads the last `most` intervals of a range. */
static inline struct wait_holds wait_holds_in_log(struct queues *queues,
						  const struct log_range *range, uint64_t most)
{
	return (struct wait_holds){ .queues = queues,
				    .range = range,
				    .left = MIN(range->end - range->first, most) };
}

/* As wait_holds_next, but also gives the intervals that have a cause in place of a holder. */
static ALWAYS_INLINE const struct hold_interval *wait_parts_next(struct wait_holds *holds)
{
	if (holds->next != holds->end)
		return holds->next++;
	while (holds->left) {
		const struct hold_interval *interval =
			queues_read(holds->queues, holds->range, holds->range->end - holds->left--);

		if (interval)
			return interval;
	}
	return NULL;
}

/*
 * The next interval inside the wait, in time order; NULL at the end. It is valid until the next
 * call. The time between intervals has no known holder, and a task is never behind itself.
 */
static ALWAYS_INLINE const struct hold_interval *wait_holds_next(struct wait_holds *holds)
{
	const struct hold_interval *interval;

	do
		interval = wait_parts_next(holds);
	while (interval && interval->holder.thread == NO_ID);
	return interval;
}

#endif
