/*
 * A hold interval is a part of a wait during which one task held the lock. The blame module
 * (modules/holders/blame.h) divides waits into these.
 */
#ifndef ANALYZER_MODEL_HOLD_INTERVAL_H
#define ANALYZER_MODEL_HOLD_INTERVAL_H

#include "analyzer/model/profile.h"

struct holder {
	uint32_t thread;
	uint32_t stack;	  /* where it let go; for a hand-off, where it took the lock */
	uint32_t id;	  /* one for each instance, caller and evidence, in a pass */
	uint8_t evidence; /* enum holder_evidence */
	bool shared;	  /* it was one of perhaps several readers */
};

/* What a holder was doing. It is known only for time in which the task surely had the lock. In a
 * hand-over, it is what the next owner was doing, and is unknown if the tracer still had it. */
enum activity {
	ACTIVITY_UNKNOWN,
	ACTIVITY_RUNNING,
	ACTIVITY_PREEMPTED, /* or woken, and not yet on a CPU */
	ACTIVITY_ASLEEP,
	ACTIVITY_WAITING, /* for another lock */
	ACTIVITY_COUNT
};

/* NULL for ACTIVITY_UNKNOWN. */
const char *activity_name(enum activity activity);

struct hold_interval {
	uint64_t begin_ns, end_ns;
	struct holder holder;
	uint32_t instance, name_key; /* of the holder's thread, if it has one */

	/*
	 * The last known task in the chain of holders that were waiting in their turn, and the lock
	 * that it held. With no links, these repeat the holder and the lock of the wait.
	 */
	struct holder root;
	uint32_t root_lock;
	uint16_t links;
	uint8_t activity, root_activity;
};

/* The stand-in for a holder in time that a cause explains. Its id is below those of all others. */
#define CAUSE_IDS 2

static inline struct holder holder_for_cause(enum holder_evidence cause)
{
	return (struct holder){ .thread = NO_ID, .id = cause - HOLDER_HANDOVER, .evidence = cause };
}

struct hold_intervals {
	struct hold_interval *items;
	size_t count, capacity;
};

static inline uint64_t interval_length_ns(const struct hold_interval *interval)
{
	return interval->end_ns - interval->begin_ns;
}

#endif
