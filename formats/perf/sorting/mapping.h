/*
 * A few megabytes of a file, mapped, that slide forwards over it. Unlike reading, this lets the
 * wait for memory overlap the work on the bytes. It pays only where few of them have to be kept.
 */
#ifndef FORMATS_PERF_SORTING_MAPPING_H
#define FORMATS_PERF_SORTING_MAPPING_H

#include <signal.h>

#include "formats/perf/container/source.h"

/* Start one as { .step = ... }. */
struct mapping {
	size_t step; /* by which it slides: whole pages, or 0 if the file is not to be mapped */
	uint8_t *bytes;
	size_t size;
	uint64_t file_offset;
	volatile sig_atomic_t failed;
};

void mapping_fini(struct mapping *mapping);

/*
 * Returns bytes that lie within the source's size, or NULL if it cannot be mapped. Only this thread
 * may read them, until mapping_leave.
 */
const uint8_t *mapping_enter(struct mapping *mapping, const struct source *source, uint64_t offset,
			     size_t size);

/* False if the file shrank or its disk failed meanwhile, so that zeros were read instead. */
bool mapping_leave(struct mapping *mapping);

#endif
