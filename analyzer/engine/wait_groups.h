/*
 * Adds waits up in groups beside the pass. Waits share a group unless they differ in something that
 * the query asks about. For example, waits on different CPUs are kept apart only if the query
 * splits CPUs.
 */
#ifndef ANALYZER_ENGINE_WAIT_GROUPS_H
#define ANALYZER_ENGINE_WAIT_GROUPS_H

#include "analyzer/engine/query.h"

struct wait_groups {
	const struct query *query;
	bool filters_in_pass;
	TABLE(struct wait_group)
	table; /* key.thread is a name_key unless the query splits threads */
	VEC(struct first_waiter) first_waiters; /* by group */
	TABLE(struct bucket_waiter) bucket_waiters;
	TABLE(struct hold_group) hold_groups;
	struct owner_counts *owner_counts;
};

/* Borrows the query. */
void wait_groups_init(struct wait_groups *groups, const struct query *query);
void wait_groups_fini(struct wait_groups *groups);

/* Adds closed waits, and sets the group and hold group of each. */
void wait_groups_add(struct wait_groups *groups, struct wait *waits, size_t count);

/* Moves the groups into a profile that has none. */
void wait_groups_export(struct wait_groups *groups, struct profile *profile);

#endif
