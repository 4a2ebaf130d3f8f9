/*
 * User-space locks: each futex call that may sleep is a wait, from its entry to its return. After
 * the pass, the stacks tell what each futex is for.
 */
#ifndef ANALYZER_MODULES_FUTEX_FUTEX_H
#define ANALYZER_MODULES_FUTEX_FUTEX_H

#include "analyzer/engine/query.h"

enum futex_role {
	ROLE_UNKNOWN,
	ROLE_MUTEX,
	ROLE_RWLOCK,
	ROLE_CONDITION,
	ROLE_JOIN,
	ROLE_BARRIER,
	ROLE_SEMAPHORE,
	ROLE_MIXED
};

/* NULL for ROLE_UNKNOWN and ROLE_MIXED. */
extern const char *const futex_role_names[ROLE_MIXED + 1];

/* Its state is a struct futex. */
extern const struct module futex_module;
struct futex;

/* After the pass, for a lock that is a futex. */
enum futex_role futex_role_of(const struct futex *futex, uint32_t lock);

#endif
