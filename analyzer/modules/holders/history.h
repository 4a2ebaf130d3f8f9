/*
 * Remembers when one thread recently ran, slept or waited. A lock's holder becomes known only when
 * it releases the lock, so what it did while holding it has to be looked up afterwards. Only the
 * latest periods, called spells, are kept, and earlier time reads as unknown. A zeroed history is
 * empty.
 */
#ifndef ANALYZER_MODULES_HOLDERS_HISTORY_H
#define ANALYZER_MODULES_HOLDERS_HISTORY_H

#include "analyzer/model/hold_interval.h"
#include "analyzer/modules/holders/wait_holds.h"
#include "analyzer/modules/scheduler/thread_states.h"

struct spell {
	uint64_t begin_ns, end_ns;
	enum activity activity;
};

struct history {
	uint64_t read_ns, clock_ns[THREAD_STATE_COUNT]; /* the latest reading of its clock */
	VEC(struct spell) spells;			/* on and off the CPU */
	struct hold_intervals waits; /* `links` is 0 where the holder is unknown */
};

enum activity activity_of_state(enum thread_state state);

/* It can go on being used, with the past unknown. */
void history_fini(struct history *history);

/* Takes a new reading of the clock. Time since the last one that has no spell stays unknown. */
static inline void history_move_on(struct history *history, const struct thread_clock *clock,
				   uint64_t now_ns)
{
	if (now_ns < history->read_ns)
		return;
	history->read_ns = now_ns;
	clock_copy_times(history->clock_ns, clock);
}

/* Forgets the past, as of a moment at which the thread leaves a CPU. */
static inline void history_restart(struct history *history, const struct thread_clock *clock,
				   uint64_t now_ns)
{
	history->spells.count = history->waits.count = 0;
	history_move_on(history, clock, now_ns);
}

/* Call it whenever the thread leaves a CPU, and before looking anything up. */
void history_read_clock(struct history *history, const struct thread_clock *clock, uint64_t now_ns);

/* Adds a wait of the thread's own. */
void history_add_wait(struct history *history, const struct wait *wait, struct queues *queues,
		      const struct log_range *range);

/*
 * Takes an interval that the thread is the holder of, shortens it to the time for which the thread
 * did one thing, and fills in the activity and the chain.
 */
void history_explain(const struct history *history, struct hold_interval *interval);

/* How long the thread has been asleep since a time. */
uint64_t history_asleep_ns(const struct history *history, uint64_t since_ns);

/* The thread's last sleep, or NULL. `*was_woken` tells whether a wake-up was seen to end it. */
const struct spell *history_last_sleep(const struct history *history, bool *was_woken);

#endif
