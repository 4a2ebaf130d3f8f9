/*
 * Finds the locks that are parts of another lock. One kind is the spinlock that guards a sleeping
 * lock's queue of waiters. The other, on PREEMPT_RT, is the rt_mutex inside an rwsem or an rwlock.
 */
#ifndef ANALYZER_NAMING_PARTS_H
#define ANALYZER_NAMING_PARTS_H

#include "analyzer/naming/matches.h"

/* Sets name.part_of of every lock. A lock that has parts is no part itself. */
void find_parts(struct profile *profile, const struct matches *matches);

/* Whether a part is only a second address of the same lock, and not its wait_lock. */
static inline bool is_second_address(const struct lock *lock)
{
	return lock->name.part_of != NO_ID && lock->type == LOCK_RT_MUTEX;
}

#endif
