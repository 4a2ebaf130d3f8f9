/*
 * Finds the last known holder for each wait that was still open when the capture stopped. It
 * follows holders that were waiting too, and so finds the cycles that may be deadlocks.
 */
#ifndef ANALYZER_MODULES_HOLDERS_STUCK_H
#define ANALYZER_MODULES_HOLDERS_STUCK_H

#include "analyzer/modules/holders/blame.h"

/* Its links are indexes in profile.open_waits, or NO_ID. */
struct stuck_wait {
	struct last_owner
		owner; /* time_ns is 0 if there is none, or it cannot still have the lock */
	enum activity activity; /* the owner's, at the end */
	uint32_t next;		/* the wait in which the owner is stuck in its turn */
	uint32_t last;	/* where the links end: the root is this one's owner. NO_ID in a loop */
	uint32_t cycle; /* an index in `cycles`, for a wait that is on one */
	uint64_t longest_ended_ns; /* on a cycle: the longest completed wait for its lock */
};

struct stuck {
	VEC(struct stuck_wait) waits; /* one for each of profile.open_waits */
	VEC(uint32_t) cycles;	      /* a wait on each */
};

/* A wait whose end may have been lost has no links, and so is never on a cycle. */
void stuck_find(struct stuck *stuck, const struct blame *blame, const struct profile *profile);
void stuck_fini(struct stuck *stuck);

#endif
