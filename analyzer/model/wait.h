/*
 * struct wait is one task's wait for one lock. Report rows, histograms, timelines and the search
 * for holders are all computed from these.
 */
#ifndef ANALYZER_MODEL_WAIT_H
#define ANALYZER_MODEL_WAIT_H

#include "formats/base/util.h"

enum lock_type {
	LOCK_UNKNOWN,
	LOCK_SPINLOCK,
	LOCK_RWLOCK,
	LOCK_RWSEM,
	LOCK_MUTEX,
	LOCK_RT_MUTEX,
	LOCK_PERCPU_RWSEM,
	LOCK_SEMAPHORE,
	LOCK_FUTEX,
	LOCK_TYPE_COUNT,
};

enum lock_mode {
	MODE_NONE,
	MODE_READ,
	MODE_WRITE,
	MODE_COUNT
};

enum wait_state {
	WAIT_COMPLETED,
	WAIT_SUSPECT,	/* its true end may lie in a blind spot */
	WAIT_OPEN,	/* it had no end when the capture stopped */
	WAIT_UNMATCHED, /* a later begin showed that its end is missing; it has no length */
	WAIT_STATE_COUNT,
};

/* NULL for LOCK_UNKNOWN and MODE_NONE. */
const char *lock_type_name(enum lock_type type);
const char *lock_mode_name(enum lock_mode mode);
const char *wait_state_name(enum wait_state state);

struct wait {
	uint64_t address;
	uint64_t begin_ns, end_ns; /* an open wait ends with the capture */

	/* Parts of its length. Those on and off the CPU stay 0 unless switches were recorded. */
	uint64_t spin_ns; /* that the lock's events call spinning; an rwsem's do not say */
	uint64_t on_cpu_ns, off_cpu_ns;

	/* Ids, the same in the pass and in the profile made from it. */
	uint32_t lock, stack, thread;
	uint32_t outer_lock; /* what the task was waiting for already, or NO_ID */
	uint32_t cgroup;     /* or NO_ID */
	uint32_t group;	     /* once it is counted; NO_ID before */
	uint32_t hold_group; /* likewise; see struct wait_group */

	/* Those of its thread, as they were when it began; see struct thread. */
	uint32_t instance, process, name_key;

	/* Small, and unique among the waits not yet settled: an index for a listener's state. */
	uint32_t slot;

	int32_t cpu;	/* of the begin */
	int32_t ret;	/* not 0 if it failed */
	uint32_t flags; /* CONTENTION_* of its first begin, if it came from those events */
	uint8_t type, mode, state; /* enum lock_type, lock_mode and wait_state */
	bool is_watched;	   /* a listener wants to know when it is settled */
	bool holds_cpu; /* a spinning wait, which only its own CPU's blind spots make suspect */
	bool end_maybe_lost; /* open, with a blind spot after its begin: never call it a hang */
	bool partly_seen;    /* completed, though another CPU had a blind spot meanwhile */
};

static inline uint64_t wait_length_ns(const struct wait *wait)
{
	return elapsed(wait->begin_ns, wait->end_ns);
}

static inline bool wait_slept(const struct wait *wait)
{
	return wait->spin_ns < wait_length_ns(wait);
}

/* How many waits of each kind a recording had, before any filter. */
struct wait_counts {
	uint64_t by_state[WAIT_STATE_COUNT], ns_by_state[WAIT_STATE_COUNT];
	uint64_t unmatched_ends;
};

#endif
