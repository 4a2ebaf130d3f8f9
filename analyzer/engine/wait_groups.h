/* Adds waits up in groups, for reducers/waits.c. No figure depends on the order in which they come.
 */
#ifndef ANALYZER_ENGINE_WAIT_GROUPS_H
#define ANALYZER_ENGINE_WAIT_GROUPS_H

#include "analyzer/engine/namesakes.h"
#include "analyzer/engine/query.h"

struct wait_groups {
	const struct query *query;
	const struct threads *threads;
	bool filters_in_pass;
	TABLE(struct wait_group) table;
	struct shares shares;
	struct namesakes namesakes;
};

/* Borrows both. */
void wait_groups_init(struct wait_groups *groups, const struct query *query,
		      const struct threads *threads);
void wait_groups_fini(struct wait_groups *groups);

/* Returns the id of the wait's group. */
uint32_t wait_groups_add(struct wait_groups *groups, const struct wait *wait);

/* Fills in the group of each. */
void groups_add_briefs(struct wait_groups *groups, struct brief_wait *briefs, size_t count);

/* Moves the groups into a profile that has none. */
void wait_groups_export(struct wait_groups *groups, struct profile *profile);

#endif
