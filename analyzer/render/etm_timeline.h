/* Writes each traced thread's calls as nested slices, in the timeline that `report` exports. */
#ifndef ANALYZER_RENDER_ETM_TIMELINE_H
#define ANALYZER_RENDER_ETM_TIMELINE_H

#include "analyzer/modules/etm/summary.h"
#include "formats/output/trace_events.h"

/* The tracks go under the made-up process `pid`, and take the ids that follow it. */
int etm_write_timeline(struct jw *json, int64_t pid, const struct etm_summary *summary,
		       struct error *err);

#endif
