/*
 * Finds which tasks were waiting for which locks, and which thread each CPU ran, at one instant.
 * `report --at` shows this.
 */
#ifndef ANALYZER_ANALYSIS_INSTANT_H
#define ANALYZER_ANALYSIS_INSTANT_H

#include "analyzer/analysis/analysis.h"
#include "analyzer/modules/holders/single_waits.h"
#include "analyzer/modules/scheduler/context.h"

struct instant {
	uint64_t time_ns;
	bool has_switches;
	struct single_waits waits; /* longest first */

	/* By CPU. Each thread has the name of that instant; a CPU that is missing is unknown. */
	VEC(struct cpu_slice) running;
};

/* Call it before the analysis runs, which must have query.holders. NULL with an error. */
struct instant *instant_watch(struct analysis *analysis, uint64_t time_ns, struct error *err);
void instant_free(struct instant *instant);

/* After the run: keeps what the filter selects, and puts it in order. */
void instant_settle(struct instant *instant, const struct analysis *analysis);

#endif
