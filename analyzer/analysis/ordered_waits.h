/*
 * Gives the selected waits that have a length, strictly in the order of their ends. The table of
 * waits is nearly in that order already. The exceptions were counted late, because a possible blind
 * spot had to be settled first or because their user frames came in a later record. This module
 * keeps those in memory, and merges them in.
 */
#ifndef ANALYZER_ANALYSIS_ORDERED_WAITS_H
#define ANALYZER_ANALYSIS_ORDERED_WAITS_H

#include "analyzer/analysis/details.h"

/* Private. */
struct ordered_waits {
	struct detail_scan scan;
	struct wait punctual; /* the next of those that were counted in order */
	bool has_punctual, must_advance;

	VEC(struct late_wait) late;
	VEC(struct hold_row) late_holds;
	size_t next_late, next_hold, end_of_holds;
};

void ordered_waits_init(struct ordered_waits *waits, const struct details *details);
void ordered_waits_fini(struct ordered_waits *waits);

/* NULL at the end. It is valid until the next call. */
const struct wait *ordered_next_wait(struct ordered_waits *waits);

/* The next hold of the last wait, in time order. */
bool ordered_next_hold(struct ordered_waits *waits, struct hold_row *hold);

#endif
