/*
 * Looks ahead at the first records of a capture, before the real reading starts. Recovering lost
 * tracepoint formats needs this.
 */
#ifndef FORMATS_PERF_RECOVERY_PRESCAN_H
#define FORMATS_PERF_RECOVERY_PRESCAN_H

#include "formats/perf/container/capture.h"

typedef bool record_visitor(void *context, const struct perf_record *record);

/*
 * Shows `visit` the records at the start of each file, in file order, until it returns false for
 * that file. A stream is spooled, so that it can still be read from its start afterwards.
 */
int prescan(struct capture *capture, record_visitor *visit, void *context, struct error *err);

#endif
