/*
 * Checks the threads that a trace's context IDs name against the context switches that the kernel
 * recorded.
 */
#ifndef ANALYZER_MODULES_ETM_CHECK_H
#define ANALYZER_MODULES_ETM_CHECK_H

#include "analyzer/modules/etm/runs.h"
#include "analyzer/modules/etm/who.h"

enum etm_verdict {
	ETM_UNCHECKED,
	ETM_AGREES,
	ETM_CONFLICTS,
	ETM_VERDICT_COUNT
};

/* As JSON spells it. */
const char *etm_verdict_name(enum etm_verdict verdict);

/* A CPU's first thread, or a change of it. */
struct etm_change {
	struct etm_who who;
	uint64_t time_ns; /* 0 if unknown */

	/* By the timestamps around it, or else by its slice; 0 and UINT64_MAX if unknown. */
	uint64_t earliest_ns, latest_ns;

	uint32_t switched_in; /* the thread that the switches have there, or NO_ID */
	enum etm_join join;   /* the worst since the CPU's last change */
	enum etm_verdict verdict;
	bool is_selected;
};

/* These set `verdict` and `switched_in`. */

/* It agrees if its thread ran at some time between the timestamps around it. */
void etm_check_by_time(const struct etm_sideband *sideband, int32_t cpu, struct etm_change *change);

/*
 * Aligns all of a CPU's changes with its switches, at the least cost in conflicts and in turns that
 * the trace does not show. So one wrong ID does not put those after it out of step.
 */
void etm_check_by_order(const struct etm_sideband *sideband, int32_t cpu,
			struct etm_change *changes, size_t count);

#endif
