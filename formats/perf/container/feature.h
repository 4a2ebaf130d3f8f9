/* Parses the feature sections of perf.data, which describe the machine and the recorded events. */
#ifndef FORMATS_PERF_CONTAINER_FEATURE_H
#define FORMATS_PERF_CONTAINER_FEATURE_H

#include "formats/perf/container/capture.h"

enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_LAST_KNOWN = 34,

	FEATURE_SIMPLEPERF_FIRST = 128,
	FEATURE_SIMPLEPERF_META_INFO = 129,
	FEATURE_SIMPLEPERF_LAST_KNOWN = 134,
};

/* Notes that the capture has this feature, and says whether feature_parse would use it. */
bool feature_is_wanted(struct capture *capture, uint64_t feature);

/* These take a wanted feature. A damaged one gives a warning. */
const char *feature_name(unsigned feature);
void feature_parse(struct capture *capture, unsigned feature, struct cursor section);

#endif
