/* Finds tracepoint formats for a capture that has lost its own, as a killed recorder's has. */
#ifndef FORMATS_PERF_RECOVERY_SALVAGE_H
#define FORMATS_PERF_RECOVERY_SALVAGE_H

#include "formats/perf/container/capture.h"

/*
 * Infers those of the lock events, and takes all that `formats_from` has, unless that is NULL.
 * Fails if those do not fit. What was done, and what is still missing, goes to the warnings.
 */
int salvage_formats(struct capture *capture, const char *formats_from, struct error *err);

#endif
