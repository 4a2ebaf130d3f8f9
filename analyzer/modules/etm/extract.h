/*
 * Writes the packets that a filter selects as one raw trace stream. The stream has no formatter
 * frames, and can be decoded without the rest of the capture.
 */
#ifndef ANALYZER_MODULES_ETM_EXTRACT_H
#define ANALYZER_MODULES_ETM_EXTRACT_H

#include "analyzer/modules/etm/who.h"
#include "formats/output/out.h"

struct etm_extracted {
	uint64_t bytes, stretches;
	const struct cs_unit *unit; /* whose registers decode it; NULL if nothing was selected */
};

/*
 * Takes the packets of `tid` that the filter also selects. Stretches from several CPUs are put in
 * the order of their timestamps, or else in that of the capture.
 */
int etm_extract(const struct etm_sideband *sideband, uint32_t tid, const struct task_filter *filter,
		struct out *out, struct etm_extracted *extracted, struct error *err);

#endif
