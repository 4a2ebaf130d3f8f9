/*
 * Finds the locks that lie inside another: the spinlock that guards a lock's queue of waiters, and
 * on PREEMPT_RT the rt_mutex of an rwsem or rwlock.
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
