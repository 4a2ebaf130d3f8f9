/*
 * Gives the individual waits, holds, CPU slices and CoreSight contexts of one capture, after the
 * pass has named them. Only those that the query's filter selects are given. Filters on locks apply
 * to waits and their holds. Filters on tasks, CPUs and time apply to all four kinds.
 */
#ifndef ANALYZER_ANALYSIS_DETAILS_H
#define ANALYZER_ANALYSIS_DETAILS_H

#include "analyzer/analysis/analysis.h"
#include "analyzer/modules/etm/summary.h"
#include "analyzer/modules/scheduler/context.h"

/* Waits are always kept. */
enum {
	DETAIL_HOLDS = 1 << 0,
	DETAIL_SLICES = 1 << 1,
	DETAIL_CONTEXTS = 1 << 2,
};

/* The part of one wait that was spent behind one holder, while that did one thing. */
struct hold_row {
	uint64_t wait_id;
	uint64_t begin_ns, end_ns;
	uint32_t thread, stack; /* the holder's */
	uint8_t evidence;	/* enum holder_evidence */
	uint8_t activity;	/* enum activity */
	bool shared;
};

/* Zeroed keeps nothing. It must stay where it is, and end before its analysis. */
struct details {
	const struct analysis *analysis;
	struct row_table holds;
	uint64_t waits_blamed;
};

/* Before analysis_open: adds what these kinds of detail need to the query. */
void query_for_details(struct query *query, unsigned kinds);

/* Between analysis_open and analysis_run. */
int details_keep(struct details *details, struct analysis *analysis, unsigned kinds,
		 struct error *err);
void details_fini(struct details *details);

/* One reading of the waits and the slices, each at its own pace. */
struct detail_scan {
	uint64_t wait_id; /* of the last wait given; from 1, and the same under any filter */

	/* Private. */
	const struct analysis *analysis;
	struct wait_scan waits;
	struct row_scan holds, slices;
	struct hold_row hold;
};

struct detail_scan details_scan(const struct details *details);
void detail_scan_fini(struct detail_scan *scan);

/* Waits of every state, in the order in which they were counted. */
bool detail_next_wait(struct detail_scan *scan, struct wait *wait);

/* The next hold of the last wait, in time order. */
bool detail_next_hold(struct detail_scan *scan, struct hold_row *hold);

/* In time order for each CPU; NULL at the end. It is valid until the next call. */
const struct slice_row *detail_next_slice(struct detail_scan *scan);

/* In trace order for each CPU. */
void details_visit_contexts(const struct details *details,
			    void (*visit)(void *context, int32_t cpu,
					  const struct etm_change *change),
			    void *context);

#endif
