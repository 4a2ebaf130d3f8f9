/*
 * A futex's role is what the program uses it as, such as a mutex or a condition variable. The role
 * decides whether a wait for it is contention or only idling.
 */
#ifndef ANALYZER_MODEL_FUTEX_ROLE_H
#define ANALYZER_MODEL_FUTEX_ROLE_H

#include "formats/base/util.h"

enum futex_role {
	ROLE_UNKNOWN,

	/* Locks: a thread waits because another holds one. */
	ROLE_MUTEX,
	ROLE_RWLOCK,
	ROLE_MONITOR,

	/* The rest: a thread waits for something to happen. */
	ROLE_CONDITION,
	ROLE_JOIN,
	ROLE_BARRIER,
	ROLE_SEMAPHORE,
	ROLE_IDLE, /* a parked worker, or a timer */
	ROLE_COUNT
};

/* For messages. */
#define FUTEX_ROLE_WORDS "mutex, rwlock, monitor, condition, join, barrier, semaphore, idle"

/* As outputs and summaries spell it; NULL for ROLE_UNKNOWN. */
const char *futex_role_name(enum futex_role role);

/* Takes that spelling, or one of FUTEX_ROLE_WORDS. Anything else, or NULL, is ROLE_UNKNOWN. */
enum futex_role futex_role_named(const char *name);

static inline bool role_is_idle(enum futex_role role)
{
	return role >= ROLE_CONDITION;
}

struct lock;

/* These go by lock.facts.role, which naming settles. A kernel lock is none of them. */
enum futex_role lock_role(const struct lock *lock);

/* Its waiters wait for work or for an event, and not for a holder. */
bool lock_is_idle(const struct lock *lock);

/* A futex whose waits may be contention or idling. */
bool lock_role_is_unknown(const struct lock *lock);

struct profile;

/* Whether any completed wait was left out of the selection for being idle. */
bool profile_has_set_aside(const struct profile *profile);

#endif
