/* Adds waits up in cells, for reducers/waits.c. No figure depends on the order in which they come.
 */
#ifndef ANALYZER_ENGINE_WAIT_GROUPS_H
#define ANALYZER_ENGINE_WAIT_GROUPS_H

#include "analyzer/engine/namesakes.h"
#include "analyzer/engine/query.h"

struct cells {
	const struct query *query;
	const struct threads *threads;
	bool filters_in_pass;
	TABLE(struct cell) table;
	struct shares shares;
	struct namesakes namesakes;
};

/* Borrows both. */
void cells_init(struct cells *cells, const struct query *query, const struct threads *threads);
void cells_fini(struct cells *cells);

/* Returns the id of the wait's cell. */
uint32_t cells_add(struct cells *cells, const struct wait *wait);

/* Fills in the cell of each. */
void cells_add_briefs(struct cells *cells, struct brief_wait *briefs, size_t count);

/* Moves the cells into a profile that has none. */
void cells_export(struct cells *cells, struct profile *profile);

#endif
