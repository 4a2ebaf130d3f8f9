/*
 * The open waits of each lock, and the intervals that have passed while they waited. An interval is
 * noted once, however many wait, and each wait takes its part when it closes.
 */
#ifndef ANALYZER_MODULES_HOLDERS_QUEUES_H
#define ANALYZER_MODULES_HOLDERS_QUEUES_H

#include "analyzer/model/hold_interval.h"

/* A wait with more intervals than can be afforded keeps those that are such a part of it. */
#define QUEUE_PROBES 16

struct queue {
	uint32_t lock, waiters;
	uint64_t since_ns;   /* where the next interval begins */
	uint64_t arrival_ns; /* when a waiter first found the lock taken since then; or 0 */
	bool owner_pending;  /* its latest owner is to be charged by hand-off */

	/* Private. */
	uint32_t first; /* its first place, or the next free queue */
	struct hold_intervals log;
	uint64_t longest_ns; /* in the log */
};

/* One wait's place in a queue, by its slot. */
struct place_in_queue {
	uint32_t queue; /* NO_ID once it has left */
	uint32_t previous, next;
	uint64_t begin_ns;
	size_t first_interval; /* in the log; those before it are not this wait's, or are taken */
	size_t condensed;      /* how many intervals were left when they were last condensed */
	bool thinned;
	struct hold_intervals taken;
};

/* A zeroed one is empty. */
struct queues {
	VEC(struct queue) all;
	VEC(struct place_in_queue) places;
	uint32_t free;	  /* plus one */
	uint64_t debt;	  /* intervals handed out beyond what the events have paid for */
	bool keeps_times; /* never condense */
	bool frugal;	  /* thin every wait that has many intervals */
};

void queues_fini(struct queues *queues);

/* Joins a queue, or a new one if `id` is NO_ID, and returns its id. Queues may move. */
uint32_t queues_join(struct queues *queues, uint32_t id, const struct wait *wait);

/* Notes an interval that begins no sooner than the last one ended. */
void queues_note(struct queues *queues, struct queue *queue, const struct hold_interval *interval);

/*
 * Adds the rest of a wait's intervals to its place's `taken`, and returns the index of the first
 * of them. A queue whose last waiter leaves is freed.
 */
size_t queues_leave(struct queues *queues, uint32_t slot);

#endif
