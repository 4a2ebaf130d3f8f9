/* Single waits that are kept for a listing, each with the holder that it was longest behind. */
#ifndef ANALYZER_MODULES_HOLDERS_SINGLE_WAITS_H
#define ANALYZER_MODULES_HOLDERS_SINGLE_WAITS_H

#include "analyzer/modules/holders/blame.h"

struct single_wait {
	struct wait wait;
	struct hold_interval behind; /* that holder's longest; with none, its thread is NO_ID */
	struct held_time held;	     /* all of the wait that was behind the same holder */
};

struct single_waits {
	struct single_wait *items;
	size_t count, capacity;
};

/* With the holder that has most of the wait. */
struct single_wait single_wait_of(const struct wait *wait, const struct hold_interval *intervals,
				  size_t count);

/* With the holder that had the lock at an instant. */
struct single_wait single_wait_at(const struct wait *wait, const struct hold_interval *intervals,
				  size_t count, uint64_t time_ns);

/* Longest first, and then earliest. */
void single_waits_sort(struct single_waits *waits);

/* Keeps the `most` longest of the waits that it is offered. Start one as { .most = n }. */
struct worst_waits {
	uint64_t most;
	struct single_waits kept;
	uint64_t floor_ns; /* a shorter wait cannot be among them */
};

void worst_waits_offer(struct worst_waits *worst, const struct wait *wait,
		       const struct hold_interval *intervals, size_t count);

/* Call it before reading `kept`. */
void worst_waits_settle(struct worst_waits *worst);

#endif
