/*
 * When each group's waiting happened. A group with few waits keeps them as they were. A busier one
 * keeps WAIT_SERIES_BINS bins, whose width doubles whenever its waits no longer fit. A wait's time
 * is spread over the bins that it covers, so a bin's time over its width is the mean number of
 * waiters. Waits of every state are kept, since the group says what they are.
 */
#ifndef ANALYZER_ENGINE_WAIT_SERIES_H
#define ANALYZER_ENGINE_WAIT_SERIES_H

#include "analyzer/engine/module.h"

#define WAIT_SERIES_BINS 256

/* Add it after analysis_open, with no config. Its state is a struct wait_series. */
extern const struct module wait_series_module;

struct wait_series;

/* Bins of one width, which is not 0. The last bin also takes whatever lies beyond it. */
struct time_grid {
	uint64_t start_ns, width_ns;
	size_t count;
};

/*
 * The finest grid over a recording on which every group's time is exact: more than half of
 * WAIT_SERIES_BINS bins and at most all, of which the first and last reach outside the recording.
 */
struct time_grid time_grid_exact(uint64_t first_ns, uint64_t last_ns);

/* So many equal bins. A busy group's time is then taken as even within each of its own bins. */
struct time_grid time_grid_even(uint64_t first_ns, uint64_t last_ns, size_t count);

/* Adds all the time of the group with this id to `bins_ns`, which has grid->count items. */
void wait_series_add(const struct wait_series *series, uint32_t id, const struct time_grid *grid,
		     uint64_t *bins_ns);

#endif
