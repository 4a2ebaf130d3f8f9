/*
 * Shows a progress line on standard error while a capture is read. The line appears only on a
 * terminal, and only once reading has gone on for a moment.
 */
#ifndef ANALYZER_ENGINE_PROGRESS_H
#define ANALYZER_ENGINE_PROGRESS_H

#include "formats/perf/reader.h"

struct progress {
	bool enabled, shown;
	uint64_t due_ns;
};

void progress_init(struct progress *progress, bool wanted);
void progress_update(struct progress *progress, const struct perf_reader *reader);

/* Erases the line. */
void progress_fini(struct progress *progress);

#endif
