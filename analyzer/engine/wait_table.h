/*
 * Stores every wait as a compact row, in the order in which the waits were counted. Code that needs
 * single waits together with their names scans this table after the pass. That saves reading the
 * capture again.
 */
#ifndef ANALYZER_ENGINE_WAIT_TABLE_H
#define ANALYZER_ENGINE_WAIT_TABLE_H

#include "analyzer/model/profile.h"

void wait_table_add(struct row_table *table, const struct wait *wait);

/* Start one as { .rows.table = table, .profile = profile }, and end it with row_scan_fini. */
struct wait_scan {
	struct row_scan rows;
	const struct profile *profile;
};

/* Gives the next wait with all but its slot, and returns its group; NULL at the end. */
const struct wait_group *wait_scan_next(struct wait_scan *scan, struct wait *wait);

#endif
